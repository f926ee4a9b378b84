"""MAP4TS: a forecaster whose language model reads four prompts about each window."""
