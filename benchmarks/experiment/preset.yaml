# `tiny`, with the budget of docs/experiment.md.
base: tiny
stages:
  align: null
  pretrain: null
  finetune: {tokens: 15M, batch_tokens: 2048, learning_rate: 2.0e-3}
validation_tokens: 8192
