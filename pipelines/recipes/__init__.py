"""The built-in recipes, and the checks of what a recipe needs."""

from pathlib import Path


def builtin_recipes() -> dict[str, str]:
    """Returns the text of each built-in recipe, by name."""
    return {file.stem: file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.yaml"))}
