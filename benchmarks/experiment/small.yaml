# `small`, cut to about ten minutes of one core.
base: small
stages:
  codec: {tokens: 200k, batch_tokens: 256, learning_rate: 2.0e-3}
  align: {tokens: 12k, batch_tokens: 384, max_tokens: 384}
  pretrain: {tokens: 12k, batch_tokens: 512, learning_rate: 1.0e-4, max_tokens: 512}
  finetune: {tokens: 36k, batch_tokens: 512, learning_rate: 1.5e-4, max_tokens: 512}
validations: 1
validation_tokens: 160
