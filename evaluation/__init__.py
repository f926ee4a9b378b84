"""Work that needs both a model and a source."""
