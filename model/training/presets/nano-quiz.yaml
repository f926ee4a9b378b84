# The last round of `nano`, for the corpus of the recipe `nano-quiz`. It starts --from the model of the earlier rounds.
base: nano
seed: 2
stages:
  finetune:
    tokens: 9M
    batch_tokens: 3072
    learning_rate: 6.0e-4
    weight_decay: 0.01
    mixture: {short: 1, real-short: 1, real-forecasts: 1}
loader_workers: 1
micro_tokens: 1536
