"""Simple series, as a textbook draws them, each made to have one known property."""
