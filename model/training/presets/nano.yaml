# The model that ships with tsllm, for the corpus of the recipe `nano`. docs/design/results.md has the commands.
backbone:
  model_type: llama
  vocab_size: 4096
  hidden_size: 256
  intermediate_size: 512
  num_hidden_layers: 6
  num_attention_heads: 8
  max_position_embeddings: 4096
  tie_word_embeddings: true
model:
  codec: {depth: 1, width: 64}
  adapter: mlp
  cycles: {width: 192, negation: true, counts: true}
  summary: true
losses: {text: 1, quantiles: 1, shape: 0, scale: 0.02}
stages:
  codec: {tokens: 100k, epochs: 100, batch_tokens: 1024, learning_rate: 3.0e-3}
  # Perception first: short questions and forecasts, with a little of the rest.
  pretrain:
    responses_only: true
    tokens: 35M
    epochs: 10
    batch_tokens: 16384
    learning_rate: 2.0e-3
    optimiser: muon
    weight_decay: 0.05
    mixture: {short: 1, real-short: 1, forecasts: 1, brief-forecasts: 1, real-forecasts: 1, first-choices: 1, first-answers: 1, first-announced: 1, "*": 0}
  # Then language.
  finetune:
    tokens: 93M
    epochs: 10
    batch_tokens: 24576
    learning_rate: 1.5e-3
    optimiser: muon
    weight_decay: 0.05
    mixture: {short: 0.3, real-short: 0.3, real-forecasts: 0.6}
loader_workers: 2
save_minutes: 1
validations: 3
validation_tokens: 8192
