"""The measurements behind `facts`, until its last users have moved to `tsllm.analysis`."""
