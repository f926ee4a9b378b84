"""Keeps test data out of training: by content, by lineage and by entity. Also finds duplicates."""
