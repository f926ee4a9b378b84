# The corpus of nano's last round of training, which teaches it free wording. The other parts keep up what it learnt
# from the recipe `nano`, and need the same downloads.
max_tokens: 1024
shard_examples: 5000

holdout:
  - {kind: gift_eval, path: data/gift_eval}
  - {kind: context_is_key, path: data/context_is_key}
  - {kind: time_series_exam, path: data/time_series_exam}

parts:
  - name: quiz
    source: {kind: textbook, seed: 21, split: &split [0.995, 0.005, 0]}
    task: {kind: quiz, stray_words: 0.08}
    examples: 105k
  - name: distracted
    source: {kind: synthetic, seed: 22, split: *split, length: [32, 1000]}
    task: {kind: distracted_forecasting, context: [8, 512], horizon: [8, 96], channels: 1}
    examples: 3500

  - name: choices
    source: {kind: synthetic, seed: 23, split: *split}
    task: &choice
      kind: grounded_qa
      families: [trend, seasonality, noise, stationarity, extremes, statistics, changes, anomalies, gaps, similarity, dependence]
      forms: choice
      length: [96, 1200]
      explain: 0
      turns: 1
      bare: 0.3
    examples: 7k
  - name: positions # the families that the model finds hardest
    source: {kind: synthetic, seed: 24, split: *split}
    task: {<<: *choice, families: [spread_change_position, turning_point, spike_position, level_shift_position, lag, period], bare: 0}
    examples: 5k
  - name: answers
    source: {kind: synthetic, seed: 25, split: *split}
    task: {<<: *choice, forms: [open, true_false, numeric], bare: 0.6}
    examples: 2500
  - name: real-choices
    source: &real
      kind: monash
      path: data/monash
      include: [bitcoin, elecdemand, fred_md, m3_monthly, sunspot, tourism_monthly]
    task: {<<: *choice, length: [16, 1024]}
    examples: 2500
  - name: short
    source: {kind: synthetic, seed: 28, split: *split}
    task: &short {<<: *choice, forms: short, bare: 0}
    examples: 3k
  - name: real-short
    source: *real
    task: {<<: *short, length: [16, 1024]}
    examples: 500
  - name: forecasts
    source: {kind: synthetic, seed: 26, split: *split, length: [24, 2000], subjects: {mixed: 3, calendar: 1, counts: 1}}
    task: &forecast {kind: forecasting, context: [8, 1024], horizon: [6, 128], channels: 1, sign_flips: 0.1, block_means: 0.1}
    examples: 10k
  - name: real-forecasts
    source: *real
    task: {<<: *forecast, horizon: [6, 48], sign_flips: 0.2, block_means: 0.25}
    examples: 1500
  - name: announced
    source: {kind: synthetic, seed: 27, split: *split, length: [64, 1024]}
    task: {kind: announced_forecasting, explain: 0, horizon: [8, 96]}
    examples: 1500
