"""Keeps keys and the user's own locations out of what is shown to others."""

import os
import re
from typing import Any

from tsllm.schemas.errors import UserError

_PRIVATE_OPTION = re.compile(r"api_?key|secret|password|credential|^token$|^headers$|^base_url$", re.IGNORECASE)
_ROOT = r"(?:/|~[\w.-]*[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\|(?!https?://|hf://)[a-z][a-z0-9+]+://)"
_WHOLE_LOCATION = re.compile(rf"{_ROOT}[^\n]+")
_LOCATION_IN_TEXT = re.compile(rf"""(?<![^\s'"(=]){_ROOT}[^\s'"()/\\]*[/\\][^\s'"()]+""")
_SIGN_IN = re.compile(r"(?<=://)[^\s/@]+@")
_SIGNED_QUERY = re.compile(r"(?<=\S)\?\S*?(?:key|token|sig|signature|credential)=\S+", re.IGNORECASE)
_KEY = re.compile(r"\b(?:sk-[\w-]{32,}|hf_[A-Za-z0-9]{30,}|AIza[\w-]{35}|A[KS]IA[A-Z0-9]{16})(?![\w-])")
_KEY_VARIABLE = re.compile(r"(?:API_?KEY|ACCESS_KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_KEY = 16  # a local server's dummy key is a common word


def redact(content: Any) -> Any:
    """A copy of JSON content in which a path or a bucket's URL is cut to its last name, and no option holds a key."""
    if isinstance(content, dict):
        return {
            redact(name): redact(value)
            for name, value in content.items()
            if isinstance(value, int | float) or not _PRIVATE_OPTION.search(str(name))
        }
    if isinstance(content, list | tuple):
        return [redact(item) for item in content]
    if not isinstance(content, str):
        return content
    text = _SIGNED_QUERY.sub("", _SIGN_IN.sub("", content))
    if _WHOLE_LOCATION.fullmatch(text):
        return _last_name(text)
    return _LOCATION_IN_TEXT.sub(lambda found: _last_name(found[0]), text)


def _last_name(location: str) -> str:
    return re.split(r"[/\\]", location.rstrip("/\\"))[-1]


def require_no_key(text: str, where: str) -> None:
    """Refuse text that holds a key from the environment, or anything shaped like a well-known provider's key."""
    for name, value in os.environ.items():
        if _KEY_VARIABLE.search(name) and len(value) >= _SHORTEST_KEY and value in text:
            raise UserError(f"{where} holds the value of ${name}. Remove it from the recipe or the settings.")
    if found := _KEY.search(text):
        raise UserError(f"{where} holds what looks like a key ({found[0][:6]}...). Remove it where it was typed.")
