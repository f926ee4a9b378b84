# SmolLM2-135M, with budgets for one GPU.
backbone: HuggingFaceTB/SmolLM2-135M-Instruct
losses: {shape: 0.25}
stages:
  codec: {tokens: 10M, epochs: 100, batch_tokens: 2048, learning_rate: 1.0e-3}
  align:
    tokens: 10M
    epochs: 2
    batch_tokens: 16384
    learning_rate: 1.0e-3
    mixture: {raw: 1, foundations: 1, "*": 0.05}
  pretrain: {tokens: 90M, epochs: 2, batch_tokens: 32768, learning_rate: 3.0e-4, conversations: 0.25}
  finetune: {tokens: 200M, epochs: 4, batch_tokens: 32768, learning_rate: 3.0e-4}
