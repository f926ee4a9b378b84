# Table 5 of the TsLLM paper: settings of the codec, by its reconstruction error and by accuracy on ECG-QA.
# Its baseline has patches of 32 steps, a beta of 1.5 and 16 layers. The comments give the paper's two figures.
# The paper names the backbone SmolLM2-125M here; the published size is 135M.
preset: paper
set:
  backbone: HuggingFaceTB/SmolLM2-135M
  stages.align.tokens: 333M
  stages.pretrain.tokens: 3B
  stages.finetune.tokens: 6667M

corpora:
  paper: data/corpora/paper # tsllm build paper --out data/corpora/paper

variants:
  - {name: baseline} # 0.217, 55.9%
  - {name: patch-16, set: {model.codec.patch: 16}} # 0.151, 54.1%
  - {name: patch-64, set: {model.codec.patch: 64}} # 0.308, 53.5%
  - {name: beta-1.0, set: {model.codec.beta: 1.0}} # 0.173, 55.5%
  - {name: beta-1.8, set: {model.codec.beta: 1.8}} # 0.367, 55.3%
  - {name: autoencoder, set: {model.codec.objective: autoencoder}} # 0.005, 54.0%
  - {name: vq-vae, set: {model.codec.objective: vq}} # 0.432, 51.8%
  - {name: layers-12, set: {model.codec.depth: 12}} # 0.217, 55.6%
  - {name: layers-48, set: {model.codec.depth: 48}} # 0.216, 54.9%

scores:
  - {name: reconstruction, benchmark: codec, corpus: paper, metrics: mse}
  - {name: ecg-qa, benchmark: ecg_qa, data: data/ecg_qa, metrics: accuracy, options: {signals: data/ptbxl, split: test}}
