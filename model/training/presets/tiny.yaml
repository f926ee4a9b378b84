# A small Llama from scratch, with a vocabulary learnt from the corpus. Minutes on a CPU, and no download.
backbone:
  model_type: llama
  vocab_size: 2048
  hidden_size: 128
  intermediate_size: 384
  num_hidden_layers: 4
  num_attention_heads: 4
  max_position_embeddings: 8192
  tie_word_embeddings: true
model:
  codec: {depth: 2}
  prototypes: 256
losses: {shape: 0.25}
stages:
  codec: {tokens: 300k, epochs: 100, batch_tokens: 256, learning_rate: 2.0e-3}
  # A backbone from scratch has nothing to align with, so nearly all of the budget goes to the responses.
  align: {tokens: 20k, epochs: 1, batch_tokens: 1024, learning_rate: 1.0e-3}
  pretrain: {tokens: 300k, epochs: 4, batch_tokens: 1024, learning_rate: 2.0e-3, optimiser: muon, conversations: 0.25}
  finetune: {tokens: 3M, epochs: 10, batch_tokens: 2048, learning_rate: 2.0e-3, optimiser: muon}
save_minutes: 1
validation_tokens: 4096
