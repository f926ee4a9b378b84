# Needs no dataset: generated series, and the real ones that statsmodels ships.
parts:
  - name: classic-raw
    source: {kind: classic}
    task: {kind: raw, length: 256}
  - name: classic-forecasting
    source: {kind: classic}
    task: {kind: forecasting}
    examples: 1000
  - name: synthetic-forecasting
    source: {kind: synthetic}
    task: {kind: forecasting}
    examples: 5000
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
