# The tables of results in the TsLLM paper. `paper` has its figure for each number of shots, in the table's own units,
# and `rival` the best other method in that row. A row with several groups under `by` is their mean. `few` stands
# for the shots that the paper does not count.
- number: 1
  title: ECG-QA, exact-match accuracy in percent
  benchmark: ecg_qa
  scale: 100
  shots: [few]
  whole: [82146, cases, questions]
  rows:
    - {label: S-Verify, metric: accuracy, by: [single-verify], paper: [85.3], rival: [Q-Heart, 90.9]}
    - {label: S-Choose, metric: accuracy, by: [single-choose], paper: [60.8], rival: [Q-Heart, 60.3]}
    - {label: S-Query, metric: accuracy, by: [single-query], paper: [49.0], rival: [M3AE, 41.0]}
    - {label: Average, metric: accuracy, by: [single-verify, single-choose, single-query], paper: [65.0], rival: [Q-Heart, 61.4]}
- number: 2
  title: TimeSeriesExam, accuracy
  benchmark: time_series_exam
  whole: [763, cases, questions]
  note: The paper does not say which round of the exam it took, or whether it showed the hints. They are not shown here.
  rows:
    - {label: Easy, metric: accuracy, by: [easy], paper: [0.873], rival: [ChatTs, 0.706]}
    - {label: Hard, metric: accuracy, by: [hard], paper: [0.855], rival: [ChatTs, 0.689]}
- number: 3
  title: Context is Key, errors in percent
  benchmark: context_is_key
  scale: 100
  whole: [355, cases, cases]
  note: The paper does not define these errors. Here they are plain means over the cases.
  rows:
    - {label: sMAPE, metric: smape, paper: [64.5], rival: [ChatTs, 68.4]}
    - {label: MASE, metric: mase, paper: [64.7], rival: [ChatTs, 69.2]}
- number: 4
  title: ablation of the components
  note: It needs a training run for each row. Run `tsllm ablate paper-table-4`.
- number: 5
  title: ablation of the encoder
  note: It needs a training run for each column. Run `tsllm ablate paper-table-5`.
- number: 6
  title: UCR, accuracy
  benchmark: ucr
  shots: [1, few]
  whole: [128, groups, datasets]
  rows:
    - {label: Mean, metric: accuracy, paper: [0.792, 0.812], rival: [TS2Vec, 0.851]}
    - {label: Median, metric: median_accuracy, paper: [0.798, 0.823], rival: [TS2Vec, 0.871]}
- number: 7
  title: GIFT-Eval, MAPE relative to seasonal naive
  benchmark: gift_eval
  shots: [0, few]
  whole: [97, subgroups, configurations]
  note: The paper's two rows of Electricity are taken to be the 15-minute data, which fit its figures for naive.
  rows:
    - {label: All, metric: relative_mape, paper: [0.89, 0.87], rival: [PatchTST, 0.86]}
    - {label: Univariate, metric: relative_mape, by: [univariate], paper: [0.82, 0.78], rival: [Chronos Large, 0.80]}
    - {label: Multivariate, metric: relative_mape, by: [multivariate], paper: [0.97, 0.99], rival: [PatchTST, 0.88]}
    - {label: L Horizon, metric: relative_mape, by: [long], paper: [1.00, 0.96], rival: [PatchTST, 0.96]}
    - {label: M Horizon, metric: relative_mape, by: [medium], paper: [0.96, 0.93], rival: [PatchTST, 0.90]}
    - {label: S Horizon, metric: relative_mape, by: [short], paper: [0.83, 0.82], rival: [Chronos Base, 0.75]}
    - {label: ETTh1 48, metric: relative_mape, by: [ett1/H/short], paper: [0.90, 0.83], rival: [Chronos Base, 0.76]}
    - {label: M4 hourly 48, metric: relative_mape, by: [m4_hourly/H/short], paper: [0.74, 0.65], rival: [Chronos Base, 0.54]}
    - {label: Electricity 480, metric: relative_mape, by: [electricity/15T/medium], paper: [0.79, 0.73], rival: [PatchTST, 0.75]}
    - {label: Electricity 720, metric: relative_mape, by: [electricity/15T/long], paper: [0.78, 0.74], rival: [PatchTST, 0.75]}
- number: 8
  title: MSL, F1 in percent
  benchmark: msl
  scale: 100
  whole: [145, cases, windows or more]
  note: The paper does not say whether its F1 is point-adjusted, so both stand beside its figure.
  rows:
    - {label: F1, metric: f1, paper: [73.3], rival: [UniTS-FT, 81.2]}
    - {label: Point-adjusted F1, metric: adjusted_f1, paper: [73.3], rival: [UniTS-FT, 81.2]}
