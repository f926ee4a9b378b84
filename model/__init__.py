"""Models that read shards and Examples."""
