"""Beam transforms for a pipeline of your own, and the pieces that a recipe's build shares with them."""
