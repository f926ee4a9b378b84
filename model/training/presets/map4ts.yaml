# MAP4TS as its paper trains it, for a GPU. Each window counts as one token.
backbone: openai-community/gpt2
map4ts: {encoder: shared}
stages:
  finetune: {tokens: 10M, epochs: 10, batch_tokens: 4, learning_rate: 1.0e-4}
micro_tokens: 32
validations: 10
validation_tokens: 2048
