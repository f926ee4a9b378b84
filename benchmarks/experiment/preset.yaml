# `tiny`, with the budget and the mixture of docs/experiment.md.
base: tiny
# A choice is one token of its answer, so text needs more weight than `tiny` gives it.
losses: {text: 4, quantiles: 6, shape: 0.05}
stages:
  codec: {tokens: 100k}
  align: null
  pretrain: null
  finetune:
    tokens: 15M
    learning_rate: 2.0e-3
    mixture: {brief-questions: 1.2, questions: 0.8, other-questions: 0.45, announced: 1.8, hourly: 1.2, "*": 0.6}
validation_tokens: 2048
