from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.schemas.errors import UserError, suggest

if TYPE_CHECKING:
    from tsllm.pipelines.recipe import Recipe

Only = Annotated[
    list[str] | None, typer.Option(metavar="PART", help="Only these parts: A,B or a pattern with *. Repeatable.")
]
SkipMissing = Annotated[bool, typer.Option("--skip-missing", help="Leave out parts that lack their data or teacher.")]
Scale = Annotated[float, typer.Option(metavar="F", help="Multiply the size of every part.")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override the recipe: parts.sales.examples=5k. Repeatable."),
]
Data = Annotated[str | None, typer.Option(metavar="ROOT", help="Where the recipe's folder `data/` is.")]


def recipe(name: Annotated[str | None, typer.Argument(help="Without a name, list them.")] = None) -> None:
    """Print a built-in recipe, to save and edit."""
    from tsllm.pipelines.recipes import builtin_recipes

    builtin = builtin_recipes()
    if name is None:
        for known, text in builtin.items():
            first_comment = text.splitlines()[0].lstrip("# ")
            print(f"{known}: {first_comment}")
    elif name in builtin:
        print(builtin[name], end="")
    else:
        raise UserError(f"no built-in recipe is named {name!r}. {suggest(name, builtin)}")


def load_slice(
    name: str, only: Only, changes: Changes, data: Data, *, skip_missing: bool = False, scale: float = 1.0
) -> "Recipe":
    """The recipe as the command line's flags change it."""
    from tsllm.pipelines.recipe import load_recipe
    from tsllm.schemas.overrides import parse_overrides

    parts = [part.strip() for given in only or () for part in given.split(",")]
    overrides = parse_overrides(changes or ())
    return load_recipe(name, only=parts, skip_missing=skip_missing, scale=scale, changes=overrides, data=data)
