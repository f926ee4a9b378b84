# Each addition that `nano` makes to the paper's model and training, against its absence, at a size for one CPU core.
preset: nano
set:
  backbone: {hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 2, vocab_size: 768}
  model.cycles.width: 48
  stages: null # those of `nano` name the parts of its own corpus
  stages.codec: {tokens: 10k, batch_tokens: 256, learning_rate: 3.0e-3}
  stages.pretrain:
    {tokens: 200k, batch_tokens: 512, learning_rate: 4.0e-3, optimiser: muon, responses_only: true, mixture: {choices: 0}}
  stages.finetune: {tokens: 250k, batch_tokens: 768, learning_rate: 4.0e-3, optimiser: muon, mixture: {short: 0.3}}
  loader_workers: 1
  validations: 1
  validation_tokens: 256

corpora:
  generated:
    recipe:
      max_tokens: 1024
      parts:
        - name: short
          source: {kind: synthetic, seed: 1, split: &train [0.99, 0.01, 0]}
          task: &short
            kind: grounded_qa
            families: [trend_direction, has_cycle, wave_shape, has_anomaly, is_stationary, correlation_sign, more_variable]
            forms: short
            length: [128, 256]
          examples: 10k
        - name: choices
          source: {kind: synthetic, seed: 2, split: *train}
          task: &choice {<<: *short, forms: choice, explain: 0, turns: 1, bare: 1}
          examples: 3k
        - name: forecasts
          source: {kind: synthetic, seed: 3, split: *train, length: [64, 1000]}
          task: &forecast {kind: forecasting, context: [32, 512], horizon: [8, 64], channels: 1}
          examples: 2500
  unseen: # other seeds give other series
    recipe:
      max_tokens: 1024
      parts:
        - {name: short, source: {kind: synthetic, seed: 100, split: &held [0, 1, 0]}, task: {<<: *short, turns: 1}, examples: 400}
        - {name: choices, source: {kind: synthetic, seed: 101, split: *held}, task: *choice, examples: 400}

variants:
  - {name: baseline}
  - {name: no-cycle-head, set: {model.cycles: null}}
  - {name: no-negation, set: {model.cycles.negation: false}}
  - {name: no-summary, set: {model.summary: false}}
  - name: no-curriculum # the same tokens of each part, in one stage
    set:
      stages.pretrain: null
      stages.finetune: {tokens: 450k, batch_tokens: 640, mixture: {short: 1.3, forecasts: 2}}
  - name: adamw-4e-4
    set: {stages.pretrain: &slowest {optimiser: adamw, learning_rate: 4.0e-4}, stages.finetune: *slowest}
  - name: adamw-1e-3
    set: {stages.pretrain: &slow {optimiser: adamw, learning_rate: 1.0e-3}, stages.finetune: *slow}
  - name: adamw-3e-3
    set: {stages.pretrain: &fast {optimiser: adamw, learning_rate: 3.0e-3}, stages.finetune: *fast}

scores:
  - {name: short-questions, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: short}}
  - {name: choice-questions, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: choices}}
  - {name: gift-eval, benchmark: gift_eval, data: data/gift_eval, metrics: [relative_mase, relative_crps], limit: 360}
