# Which way to language copes best with a wording that training never showed, at equal processor time?
# Each budget is what one CPU core trains in the same time. docs/how-to/ablations.md says how to cut SmolLM2 to two layers.
preset: nano
equal_tokens: false
set:
  model.cycles: null
  stages: null # those of `nano` name the parts of its own corpus
  stages.codec: {tokens: 10k, batch_tokens: 256, learning_rate: 3.0e-3}
  stages.finetune: {tokens: 330k, batch_tokens: 768, learning_rate: 4.0e-3, optimiser: muon}
  loader_workers: 1
  validations: 1
  validation_tokens: 256

corpora:
  generated:
    recipe:
      parts:
        - name: short
          source: {kind: synthetic, seed: 1, split: &train [0.99, 0.01, 0]}
          task: &short
            kind: grounded_qa
            families: [trend_direction, has_cycle, has_anomaly, is_stationary, correlation_sign]
            forms: short
            length: [128, 256]
          examples: 8k
        - name: choices
          source: {kind: synthetic, seed: 2, split: *train}
          task: &choice {<<: *short, forms: choice, explain: 0, turns: 1, bare: 1}
          examples: 7k
  unseen: # other seeds give other series
    recipe:
      parts:
        - {name: trained, source: {kind: synthetic, seed: 101, split: &held [0, 1, 0]}, task: {<<: *choice, use_wordings: [plain, brief, formal, casual, exercise]}, examples: 300}
        - {name: reserved, source: {kind: synthetic, seed: 102, split: *held}, task: {<<: *choice, use_wordings: reserved}, examples: 300}

variants:
  - name: phrasings-alone
    set:
      backbone: &small {hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 2, vocab_size: 768}
  - name: word-vectors
    set:
      backbone: {<<: *small, vocab_size: 8192, tie_word_embeddings: false}
      model.word_vectors: {width: 48, own_rows: 512}
      stages.finetune.tokens: 300k
  - name: first-layers
    set:
      backbone: data/smollm2-layers
      stages.finetune: {tokens: 30k, learning_rate: 1.0e-3}

scores:
  - {name: trained-wordings, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: trained}}
  - {name: held-out-wording, benchmark: corpus, corpus: unseen, metrics: accuracy, options: {parts: reserved}}
