"""Training from a corpus: presets, the loader, the stages and their checkpoints."""
