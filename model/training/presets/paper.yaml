# The paper's model, budgets and peak learning rates. It gives no mixture, loss weights or batch size for the stages.
# `epochs` bites only on a corpus far smaller than the paper's.
backbone: Qwen/Qwen2.5-7B
model: {raw_patch: false, quantiles: false}
stages:
  codec: {tokens: 100M, epochs: 100, batch_tokens: 2048, learning_rate: 5.0e-4}
  align:
    tokens: 1B
    epochs: 2
    batch_tokens: 524288
    learning_rate: 5.0e-5
    mixture: {raw: 1, foundations: 1, "*": 0.001}
  pretrain: {tokens: 9B, epochs: 2, batch_tokens: 524288, learning_rate: 5.0e-5, conversations: 0.25}
  finetune: {tokens: 20B, epochs: 4, batch_tokens: 524288, learning_rate: 5.0e-5}
parallel: fsdp
save_minutes: 60
validations: 20
validation_tokens: 131072
