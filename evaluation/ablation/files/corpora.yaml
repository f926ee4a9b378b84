# Which corpus teaches a small model most about words and series that it has never met?
# Each model is adapted briefly on TRUCE's training files, and scored on its validation files.
# Models this small cannot learn to copy listed options, so they are adapted to write the captions themselves.
# docs/how-to/ablations.md says how to make the corpus of the first release and the output of ChatTS's generator.
preset: nano
set:
  backbone: {hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 2}
  # A vocabulary learnt from each corpus would suit TRUCE's words unequally, so all take SmolLM2's, with its word vectors.
  backbone.vocab_size: 6144
  backbone.tie_word_embeddings: false
  model.word_vectors: {width: 48, own_rows: 512}
  model.cycles.width: 48
  stages: null # those of `nano` name the parts of its own corpus
  stages.codec: {tokens: 10k, batch_tokens: 256, learning_rate: 3.0e-3}
  stages.finetune: {tokens: 400k, batch_tokens: 1024, learning_rate: 4.0e-3, optimiser: muon, max_tokens: 2048}
  loader_workers: 1
  validations: 1
  validation_tokens: 256

corpora:
  demo: {recipe: demo, scale: 0.35}
  first-release: data/corpora/first-release
  chatts:
    recipe: {parts: [{name: templates, source: {kind: chatts, path: data/chatts_templates}, task: text}]}
  truce:
    recipe: {parts: [{name: captions, source: {kind: truce, path: data/truce, listed: false}, task: qa}]}

variants:
  - {name: demo, corpus: demo}
  - {name: first-release, corpus: first-release}
  - {name: chatts, corpus: chatts}

adaptation:
  corpus: truce
  stage: {tokens: 250k, batch_tokens: 512, learning_rate: 3.0e-3, optimiser: muon}

scores:
  - {name: truce, benchmark: truce, data: data/truce, metrics: [accuracy, likelihood, log_loss], options: {listed: false}}
