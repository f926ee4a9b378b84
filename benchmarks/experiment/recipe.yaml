# The corpus of docs/experiment.md. `run.py` puts the folder of samples before each `path`.
holdout:
  - {kind: gift_eval, path: gift_eval_repackaged}
  - {kind: context_is_key, path: context_is_key}
  - {kind: time_series_exam, path: timeseriesexam}
  - {kind: ucr, path: ucr/UCRArchive_2018}
  - {kind: uea, path: uea}

parts:
  # Scored only. Their seeds give series that no other part has.
  - name: ten-families
    source: {kind: synthetic, seed: 101, split: &unseen [0, 0.4, 0.6]}
    task: &ten
      kind: grounded_qa
      families: [trend_direction, turn_direction, has_cycle, amplitude_change, autocorrelation_sign,
                 is_stationary, higher_half, level_shift, spread_change, has_gaps]
      forms: choice
      explain: 0
      turns: 1
      use_wordings: [plain, brief, formal, exercise]
    examples: 3500
  - name: new-wording
    source: {kind: synthetic, seed: 102, split: *unseen}
    task: {<<: *ten, use_wordings: casual}
    examples: 1700
  - name: all-families
    source: {kind: synthetic, seed: 103, split: *unseen}
    task: &all {kind: grounded_qa, forms: choice, explain: 0, turns: 1, use_wordings: [plain, brief, formal, exercise]}
    examples: 5000
  - name: events
    source: {kind: synthetic, seed: 104, split: *unseen}
    task: &events {kind: announced_forecasting, templates: forecasting.jinja}
    examples: 1700

  # Trained on.
  - name: questions
    source: {kind: synthetic, seed: 1, split: &seen [0.99, 0.01, 0]}
    task: *ten
    examples: 30000
  - name: brief-questions
    source: {kind: synthetic, seed: 2, split: *seen}
    task: {<<: *ten, use_wordings: brief}
    examples: 30000
  - name: other-questions
    source: {kind: synthetic, seed: 3, split: *seen}
    task: *all
    examples: 20000
  - name: announced
    source: {kind: synthetic, seed: 4, split: *seen}
    task: *events
    examples: 25000
  - name: synthetic
    source: {kind: synthetic, seed: 5, split: *seen, count: 25000}
    task: &forecasts
      {kind: forecasting, templates: forecasting.jinja, context: [32, 768], horizon: [12, 128], channels: 1, covariates: 0}
    examples: 50000
  - name: calendars
    source: {kind: synthetic, subjects: [calendar, counts], length: [40, 1200], seed: 6, split: *seen, count: 40000}
    task: {<<: *forecasts, context: [32, 1024], horizon: [16, 96]}
    examples: 120000
  - name: monthly
    source: {kind: monash, path: monash, include: [m3_monthly*, tourism*, fred_md*], split: &past [0.9, 0.1, 0]}
    task: {<<: *forecasts, context: [24, 256], horizon: [8, 32]}
    examples: 30000
  - name: hourly
    source: {kind: gift_pretrain, path: pretrain_repackaged, split: *past}
    task: {<<: *forecasts, context: [128, 1024]}
    examples: 15000
  - name: daily
    source: {kind: monash, path: monash, include: [bitcoin*, sunspot*], split: *past}
    task: *forecasts
    examples: 5000
  - name: weekly
    source: {kind: time_mmd, path: time_mmd, split: *past}
    task: *forecasts
    examples: 3000
