# The corpus of the TsLLM paper: every row of its Table 9, with Time-MMD, LOTSA, FineWeb-Edu and SmolTalk.
# Run it in the folder that holds `data/`, which `tsllm fetch KIND` fills. `tsllm build paper --dry-run` lists what is
# missing. Sizes follow Table 9; where it gives none, they are ours.
tokenizer: HuggingFaceTB/SmolLM2-135M-Instruct
max_tokens: 8192

holdout:
  - {kind: gift_eval, path: data/gift_eval}
  - {kind: ucr, path: data/ucr}
  - {kind: uea, path: data/uea}
  - {kind: context_is_key, path: data/context_is_key}
  - {kind: time_series_exam, path: data/time_series_exam}

# The paper also asked Qwen2-VL-72B, with `show: plot`, and a Gemini model that has since been shut down.
teachers:
  - name: llama
    kind: openai
    model: meta-llama/Llama-3.3-70B-Instruct
    base_url: http://127.0.0.1:8000/v1
    concurrency: 64
    cap: {requests: 7000000}

parts:
  - {name: gift-pretrain, source: &gift {kind: gift_pretrain, path: data/gift_pretrain}, task: forecasting, examples: 74805850}
  - {name: utsd, source: {kind: utsd, path: data/utsd}, task: raw, examples: 873621}
  - {name: lotsa, source: {kind: lotsa, path: data/lotsa}, task: raw, examples: 1M}
  - {name: weather5k, source: {kind: weather5k, path: data/weather5k}, task: forecasting, examples: 674245}

  - {name: ucr, source: {kind: ucr, path: data/ucr}, task: classification}
  - {name: uea, source: {kind: uea, path: data/uea}, task: classification}
  - {name: monster, source: {kind: monster, path: data/monster}, task: classification, examples: 1998336}
  - {name: sleep, source: {kind: sleep, path: data/sleep}, task: segmentation, examples: 5331}

  - {name: psm, source: {kind: psm, path: data/psm}, task: anomaly, tokens: 704856}
  - {name: msl, source: {kind: msl, path: data/msl}, task: anomaly, tokens: 893631}
  - {name: smap, source: {kind: smap, path: data/smap}, task: anomaly, tokens: 1731267}
  - {name: swat, source: {kind: swat, path: data/swat}, task: anomaly, tokens: 6106917}
  - {name: smd, source: {kind: smd, path: data/smd}, task: anomaly, tokens: 6624762}

  - {name: ecg-qa, source: {kind: ecg_qa, path: data/ecg_qa, signals: data/ptbxl}, task: qa}
  - {name: ptbxl-classification, source: &ptbxl {kind: ptbxl, path: data/ptbxl}, task: classification}
  - {name: ptbxl-forecasting, source: *ptbxl, task: {kind: report, use: context}}
  - {name: ptbxl-reports, source: *ptbxl, task: {kind: report, use: target}}

  - {name: news-stocks, source: {kind: news_stocks, path: data/news_stocks}, task: contextual_forecasting}
  - {name: ttc-climate, source: {kind: ttc, path: data/ttc, include: climate}, task: contextual_forecasting}
  - {name: ttc-medical, source: {kind: ttc, path: data/ttc, include: medical}, task: contextual_forecasting}
  - {name: time-mmd, source: {kind: time_mmd, path: data/time_mmd}, task: contextual_forecasting}

  # Table 9's "Synthetic": 11.3M examples.
  - {name: synthetic-foundations, source: *gift, task: foundations, examples: 4M}
  - {name: synthetic-open-qa, source: *gift, task: open_qa, examples: 2M}
  - {name: synthetic-short-real, source: *gift, task: &short {kind: grounded_qa, forms: short}, examples: 1M}
  - {name: synthetic-short, source: synthetic, task: *short, examples: 1M}
  - {name: synthetic-grounded-real, source: *gift, task: grounded_qa, examples: 1M}
  - {name: synthetic-grounded, source: synthetic, task: grounded_qa, examples: 1M}
  - {name: synthetic-imputation, source: *gift, task: imputation, examples: 650k}
  - {name: synthetic-generation, source: *gift, task: generation, examples: 650k}

  # Not in the paper: computed descriptions, and forecasts after an announcement.
  - {name: descriptions-real, source: *gift, task: description, examples: 500k}
  - {name: descriptions, source: synthetic, task: description, examples: 500k}
  - {name: announced-real, source: *gift, task: announced_forecasting, examples: 250k}
  - {name: announced, source: {kind: synthetic, length: [64, 1024]}, task: announced_forecasting, examples: 250k}

  - {name: fineweb-edu, source: {kind: fineweb_edu, path: data/fineweb_edu}, task: text, tokens: 2B}
  - {name: smoltalk, source: {kind: smoltalk, path: data/smoltalk}, task: text}
