"""Cuts a long text where a reader would pause."""

import re

# From the best place to the worst: a paragraph, a line, a sentence, a word.
_BREAKS = [re.compile(f"(?s).*{mark}") for mark in (r"\n\n", r"\n", r"(?:[.!?]\s|\u3002)", r"\s")]


def first_piece(text: str, most: int) -> str:
    """Returns the start of `text`, cut to at most `most` characters at the best break in its second half."""
    return text[: _piece_end(text, 0, most)]


def piece_edges(text: str, most: int) -> list[int]:
    """Returns the offsets that cut `text` into pieces of similar size, each of at most `most` characters."""
    edges = [0]
    while rest := len(text) - edges[-1]:
        even = rest / -(-rest // most)
        edges.append(_piece_end(text, edges[-1], min(int(even * 1.25), most)))
    return edges


def _piece_end(text: str, start: int, most: int) -> int:
    if len(text) - start <= most:
        return len(text)
    found = (mark.match(text, start + most // 2, start + most) for mark in _BREAKS)
    return next((match.end() for match in found if match), start + most)
