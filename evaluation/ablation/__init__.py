"""Train variants of a corpus or a preset on several seeds, at equal tokens, and compare their scores."""
