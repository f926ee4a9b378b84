# Needs no dataset: generated series, and the real ones that statsmodels ships.
parts:
  - name: classic-raw
    source: {kind: classic}
    task: {kind: raw, length: 256}
  - name: classic-forecasting
    source: {kind: classic}
    task: {kind: forecasting, sign_flips: 0.2, block_means: 0.2}
    examples: 1000
  - name: synthetic-forecasting
    source: {kind: synthetic, length: [32, 4096]}
    task: {kind: forecasting}
    examples: 5000
  - name: synthetic-few-shot
    source: {kind: synthetic, length: [256, 4096], seed: 1}
    task: {kind: forecasting, shots: [1, 3]}
    examples: 300
  - name: synthetic-announced
    source: {kind: synthetic, length: [64, 1024], seed: 2}
    task: {kind: announced_forecasting}
    examples: 1000
  - name: synthetic-foundations
    source: {kind: synthetic}
    task: {kind: foundations}
    examples: 4000
  - name: synthetic-short-questions
    source: {kind: synthetic}
    task: {kind: grounded_qa, forms: short}
    examples: 4000
  - name: classic-short-questions
    source: {kind: classic}
    task: {kind: grounded_qa, forms: short}
    examples: 300
  - name: synthetic-questions
    source: {kind: synthetic}
    task: {kind: grounded_qa}
    examples: 2000
  - name: classic-questions
    source: {kind: classic}
    task: {kind: grounded_qa}
    examples: 300
  - name: synthetic-descriptions
    source: {kind: synthetic}
    task: {kind: description}
    examples: 1000
  - name: classic-descriptions
    source: {kind: classic}
    task: {kind: description}
    examples: 100
