"""Turns a recipe into Beam pipelines, runs them here or remotely, and commits the corpus."""
