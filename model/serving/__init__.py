"""`tsllm serve`: a model behind an HTTP interface. It needs the `serve` extra."""
