"""A built corpus, or shards that were filtered by another tool, as a source."""
