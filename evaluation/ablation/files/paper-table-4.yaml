# Table 4 of the TsLLM paper: the backbone, the adapter and the encoder, by accuracy on ECG-QA.
# Its baseline is SmolLM2-360M with the attention adapter and the beta-VAE, at 59.6%. The comments give the others.
# The paper states no budget for this table, so this has the 10B tokens of its Table 5, in the shares of `paper`.
preset: paper
set:
  backbone: HuggingFaceTB/SmolLM2-360M
  stages.align.tokens: 333M
  stages.pretrain.tokens: 3B
  stages.finetune.tokens: 6667M

corpora:
  paper: data/corpora/paper # tsllm build paper --out data/corpora/paper

variants:
  - {name: baseline}
  - {name: smollm2-135m, set: {backbone: HuggingFaceTB/SmolLM2-135M}} # 58.4%
  - {name: smollm2-1.7b, set: {backbone: HuggingFaceTB/SmolLM2-1.7B}} # 60.8%
  - {name: llama-3.2-3b, set: {backbone: meta-llama/Llama-3.2-3B}} # 62.5%; the Hub asks you to accept its licence
  - {name: qwen2.5-7b, set: {backbone: Qwen/Qwen2.5-7B}} # 65.0%
  - {name: mlp-adapter, set: {model.adapter: mlp}} # 59.3%
  - {name: linear-adapter, set: {model.adapter: linear}} # 55.8%
  - {name: vq-vae, set: {model.codec.objective: vq}} # 52.4%

scores:
  - {name: ecg-qa, benchmark: ecg_qa, data: data/ecg_qa, metrics: accuracy, options: {signals: data/ptbxl, split: test}}
