# The corpus of the model that ships with tsllm: generated series, and six Monash datasets (CC BY 4.0).
# No dataset here is among those that the hold-outs draw on.
max_tokens: 1024
shard_examples: 5000

holdout:
  - {kind: gift_eval, path: data/gift_eval}
  - {kind: context_is_key, path: data/context_is_key}
  - {kind: time_series_exam, path: data/time_series_exam}

parts:
  # The preset's stage `pretrain` reads these, and `finetune` reads all parts.
  - name: short
    source: {kind: synthetic, seed: 1, split: &split [0.995, 0.005, 0]}
    task: &short
      kind: grounded_qa
      families: [trend, seasonality, noise, stationarity, extremes, statistics, changes, anomalies, gaps, similarity, dependence, limits]
      forms: short
      length: [96, 1200]
    examples: 220k
  - name: real-short
    source: &real
      kind: monash
      path: data/monash
      include: [bitcoin, elecdemand, fred_md, m3_monthly, sunspot, tourism_monthly]
    task: {<<: *short, length: [16, 1024]}
    examples: 12k
  - name: forecasts
    source: {kind: synthetic, seed: 2, split: *split, length: [200, 2000], pairs: 0.05}
    task: &forecast {kind: forecasting, context: [96, 1024], horizon: [12, 96], channels: 1, sign_flips: 0.1, block_means: 0.1}
    examples: 140k
  - name: brief-forecasts
    source: {kind: synthetic, seed: 3, split: *split, length: [24, 240], pairs: 0.05}
    task: {<<: *forecast, context: [12, 220], horizon: [6, 32]}
    examples: 80k
  - name: real-forecasts
    source: *real
    task: {<<: *forecast, context: [24, 1024], horizon: [6, 48], sign_flips: 0.2, block_means: 0.25}
    examples: 25k
  - name: first-choices
    source: {kind: synthetic, seed: 4, split: *split}
    task: &choice {<<: *short, forms: choice, explain: 0, turns: 1, bare: 0.4}
    examples: 20k
  - name: first-answers
    source: {kind: synthetic, seed: 5, split: *split}
    task: &answer {<<: *choice, forms: [open, true_false, numeric], bare: 0.6}
    examples: 10k
  - name: first-announced
    source: {kind: synthetic, seed: 6, split: *split, length: [64, 1024]}
    task: &announced {kind: announced_forecasting, explain: 0, horizon: [8, 96]}
    examples: 8k

  - name: choices
    source: {kind: synthetic, seed: 7, split: *split}
    task: *choice
    examples: 352k
  - name: answers
    source: {kind: synthetic, seed: 8, split: *split}
    task: *answer
    examples: 144k
  - name: off-topic
    source: {kind: synthetic, seed: 9, split: *split}
    task: {<<: *answer, forms: open, families: off_topic}
    examples: 25.6k
  - name: real-choices
    source: *real
    task: {<<: *choice, length: [16, 1024]}
    examples: 40k
  - name: real-answers
    source: *real
    task: {<<: *answer, length: [16, 1024]}
    examples: 16k
  - name: announced
    source: {kind: synthetic, seed: 10, split: *split, length: [64, 1024]}
    task: *announced
    examples: 112k
  - name: more-forecasts
    source: {kind: synthetic, seed: 11, split: *split, length: [40, 2000], subjects: {mixed: 2, calendar: 1, counts: 1}}
    task: {<<: *forecast, context: [32, 1024], horizon: [8, 192]}
    examples: 240k
