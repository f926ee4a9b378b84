"""What is installed: the built-in models, and the optional dependencies of models."""

from importlib.util import find_spec

from tsllm.schemas.errors import UserError

BUILT_IN_MODELS = ("nano",)  # each is a folder of this package

_EXTRAS = {
    "train": ("models need", ("torch", "transformers", "accelerate", "peft", "tensorboard")),
    "timesfm": ("TimesFM needs", ("torch", "timesfm")),
    "serve": ("the server needs", ("fastapi", "uvicorn")),
    "stats": ("AutoETS and AutoARIMA need", ("statsforecast",)),
}


def require_extra(extra: str) -> None:
    """Raises a UserError that says what to install if an optional dependency is missing."""
    subject, modules = _EXTRAS[extra]
    if not all(map(find_spec, modules)):
        raise UserError(f"{subject} the `{extra}` extra. Install it with: pip install 'tsllm[{extra}]'")
