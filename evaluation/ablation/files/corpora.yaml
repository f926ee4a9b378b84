# Which corpus teaches a small model most about words and series that it has never met?
# Each model is adapted briefly on TRUCE's training files, and scored on its validation files.
# docs/how-to/ablations.md says how to make the corpus of the first release and the output of ChatTS's generator.
preset: nano
set:
  backbone: {hidden_size: 128, intermediate_size: 384, num_hidden_layers: 4, num_attention_heads: 4}
  # A vocabulary learnt from each corpus would suit TRUCE's words unequally, so all take SmolLM2's, with its word vectors.
  backbone.vocab_size: 32768
  backbone.tie_word_embeddings: false
  model.word_vectors: {width: 96, own_rows: 2048}
  stages: null # those of `nano` name the parts of its own corpus
  stages.codec: {tokens: 100k, batch_tokens: 1024, learning_rate: 3.0e-3}
  stages.finetune: {tokens: 3M, batch_tokens: 4096, learning_rate: 2.0e-3, optimiser: muon, max_tokens: 2048}

corpora:
  demo: {recipe: demo}
  first-release: data/corpora/first-release
  chatts:
    recipe: {parts: [{name: templates, source: {kind: chatts, path: data/chatts_templates}, task: text}]}
  forecasts: {recipe: demo, only: synthetic-forecasting, scale: 8}
  truce:
    recipe: {parts: [{name: captions, source: {kind: truce, path: data/truce}, task: qa}]}

variants:
  - {name: demo, corpus: demo}
  - {name: first-release, corpus: first-release}
  - {name: chatts, corpus: chatts}
  - {name: forecasts-only, corpus: forecasts} # a control, whose text says nothing about a series' shape

adaptation:
  corpus: truce
  stage: {tokens: 500k, batch_tokens: 2048, learning_rate: 1.0e-3, optimiser: muon}

scores:
  - {name: truce, benchmark: truce, data: data/truce, metrics: [accuracy, likelihood, log_loss]}
  - {name: truce-blind, benchmark: truce, data: data/truce, metrics: accuracy, blind: true}
  - {name: truce-unadapted, benchmark: truce, data: data/truce, metrics: accuracy, adapted: false}
