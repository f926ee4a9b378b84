# Each addition that `nano` makes to the paper's model and training, against its absence, at a small size.
# Word vectors, which `nano` does without, are added in the last variant.
preset: nano
set:
  backbone: {hidden_size: 128, intermediate_size: 384, num_hidden_layers: 4, num_attention_heads: 4}
  backbone.vocab_size: 4096
  backbone.tie_word_embeddings: true
  model.word_vectors: null
  stages: null # those of `nano` name the parts of its own corpus
  stages.codec: {tokens: 100k, batch_tokens: 1024, learning_rate: 3.0e-3}
  stages.pretrain:
    {tokens: 2M, batch_tokens: 2048, learning_rate: 2.0e-3, optimiser: muon, responses_only: true, mixture: {choices: 0}}
  stages.finetune: {tokens: 4M, batch_tokens: 4096, learning_rate: 1.5e-3, optimiser: muon}

corpora:
  generated:
    recipe:
      max_tokens: 1024
      parts:
        - name: short
          source: {kind: synthetic, seed: 1, split: &train [0.99, 0.01, 0]}
          task: &short
            kind: grounded_qa
            families: [trend, seasonality, noise, stationarity, extremes, statistics, changes, anomalies, gaps, similarity, dependence]
            forms: short
          tokens: 1.5M
        - name: choices
          source: {kind: synthetic, seed: 2, split: *train}
          task: &choice {<<: *short, forms: choice, explain: 0, turns: 1}
          tokens: 3M
        - name: forecasts
          source: {kind: synthetic, seed: 3, split: *train, length: [64, 2000]}
          task: &forecast {kind: forecasting, context: [32, 1024], horizon: [8, 96], channels: 1}
          tokens: 1.5M
  unseen: # other seeds give other series
    recipe:
      max_tokens: 1024
      parts:
        - {name: choices, source: {kind: synthetic, seed: 101, split: &held [0, 1, 0]}, task: *choice, examples: 2000}
        - {name: reserved, source: {kind: synthetic, seed: 102, split: *held}, task: {<<: *choice, use_wordings: reserved}, examples: 2000}
        - {name: forecasts, source: {kind: synthetic, seed: 103, split: *held, length: [64, 2000]}, task: *forecast, examples: 1000}

variants:
  - {name: baseline}
  - {name: no-cycle-head, set: {model.cycles: null}}
  - {name: no-negation, set: {model.cycles.negation: false}}
  - {name: no-summary, set: {model.summary: false}}
  - {name: no-muon, set: {stages.pretrain.optimiser: adamw, stages.finetune.optimiser: adamw}}
  - {name: no-curriculum, set: {stages.pretrain: null, stages.finetune.tokens: 6M}} # language from the start
  - {name: word-vectors, set: {model.word_vectors: {}, backbone.vocab_size: 32768, backbone.tie_word_embeddings: false}}

scores:
  - {name: questions, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: choices}}
  - {name: new-phrasings, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: reserved}}
  - {name: truce, benchmark: truce, data: data/truce, metrics: accuracy}
  - {name: forecasts, benchmark: corpus, corpus: unseen, metrics: nmae, options: {parts: forecasts}}
  - {name: gift-eval, benchmark: gift_eval, data: data/gift_eval, metrics: [relative_mase, relative_crps], limit: 2000}
