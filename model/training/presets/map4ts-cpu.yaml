# MAP4TS in minutes on a CPU: the prompt encoder is frozen, so that each prompt is read once in the whole run.
backbone: openai-community/gpt2
map4ts: {encoder: frozen}
stages:
  finetune: {tokens: 16k, epochs: 10, batch_tokens: 64, learning_rate: 2.0e-4, warmup: 0.1}
micro_tokens: 256
validations: 1
validation_tokens: 2048
