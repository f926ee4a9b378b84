# Questions that score `nano`: on new generated series, and on real datasets that it was not trained on.
# tsllm build benchmarks/nano_questions.yaml --data SAMPLES --out questions
# tsllm eval corpus --data questions --model nano
parts:
  - name: trained-wordings
    source: {kind: synthetic, seed: 101, split: &split [0, 0.2, 0.8]}
    task: &choice
      kind: grounded_qa
      families: [trend, seasonality, noise, stationarity, extremes, statistics, changes, anomalies, gaps, similarity, dependence]
      forms: choice
      explain: 0
      turns: 1
      length: [128, 1024]
      use_wordings: [plain, brief, formal, casual, exercise]
    examples: 3500
  - name: new-wording
    source: {kind: synthetic, seed: 102, split: *split}
    task: {<<: *choice, use_wordings: reserved}
    examples: 2500
  - name: numbers
    source: {kind: synthetic, seed: 103, split: *split}
    task: {<<: *choice, forms: numeric}
    examples: 500
  - name: transformers
    source: {kind: table, path: data/ett/ETT-small/ETTh1.csv, split: &halves [0, 0.3, 0.7]}
    task: &real {<<: *choice, length: [32, 1024]}
    examples: 500
  - name: traffic
    source: {kind: table, path: data/traffic/traffic_sensor0.csv, split: *halves}
    task: *real
    examples: 500
  - name: classic
    source: {kind: classic, split: *halves}
    task: *real
    examples: 500
