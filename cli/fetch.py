import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.recipe import Changes, Data, load_slice
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError, listing, suggest

if TYPE_CHECKING:
    from tsllm.pipelines.recipe import Recipe


def fetch(
    what: Annotated[str, typer.Argument(metavar="KIND|RECIPE", help="A kind from `tsllm sources`, or a recipe.")],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder to fill with a kind.  [default: data/KIND]")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A subset, a file or a recipe's part; * stands for any text. Repeatable."),
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="Show what there is to fetch, and download nothing.")] = False,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch https://HOST/PATH from URL/HOST/PATH instead.")
    ] = None,
    changes: Changes = None,
    data: Data = None,
) -> None:
    """Download a dataset, or all that a recipe reads, or say where to get it. A rerun resumes. Prints the folders."""
    from tsllm.sources import SOURCES

    if what not in SOURCES and _is_recipe(what):
        if out is not None:
            raise UserError("a recipe names its own folders. To move them all, give `--data ROOT`, not `--out`.")
        _fetch_recipe(load_slice(what, only, changes, data), show, mirror)
    elif changes or data is not None:
        raise UserError("--set and --data are for a recipe. Give a dataset's folder with `--out`.")
    else:
        _fetch_kind(what, out, only or [], show, mirror)


def _is_recipe(name: str) -> bool:
    """False for a plug-in's kind. A name that is neither is refused."""
    from tsllm.pipelines.recipes import builtin_recipes
    from tsllm.schemas.storage import locate
    from tsllm.sources import SOURCES

    if name in builtin_recipes() or locate(name).is_file():
        return True
    if ":" in name:
        return False
    raise UserError(f"{name} is neither a source kind nor a recipe. {suggest(name, [*SOURCES, *builtin_recipes()])}")


def _fetch_kind(kind: str, out: str | None, only: list[str], show: bool, mirror: str | None) -> None:
    from rich.filesize import decimal

    from tsllm.sources import fetching

    if not show:
        print(fetching.fetch(kind, out, only, mirror=mirror))
        return
    rows: list[list[str | int]] = [
        [name, files, decimal(size) if size else "not listed", "yes" if by_default else "no"]
        for name, files, size, by_default in fetching.subsets(kind, only, mirror=mirror)
    ]
    print_table(["subset", "files", "size", "by default"], rows)


def _fetch_recipe(recipe: "Recipe", show: bool, mirror: str | None) -> None:
    """One host that is down does not keep the others' data from arriving."""
    from tsllm.sources import fetching

    needs = fetching.needs((part.source_kind, part.source) for part in recipe.readers)
    downloads, failed = [need for need in needs if not need.obstacle], []
    if not needs:
        print("The recipe needs no download.", file=sys.stderr)
    elif show and downloads:
        rows = [[need.kind, listing(need.only) or "the default", need.folder] for need in downloads]
        print_table(["kind", "subsets", "folder"], rows)
    for need in () if show else downloads:
        try:
            print(fetching.fetch(need.kind, need.folder, need.only, mirror=mirror), flush=True)
        except UserError as error:
            print(f"{need.kind}: {error}", file=sys.stderr)
            failed.append(need.kind)
    for need in needs:
        if need.obstacle:
            print(f"{need.folder} ({need.kind}) is left to you. {need.obstacle}", file=sys.stderr)
    if failed:
        raise UserError(f"the download of {listing(failed, 24)} failed. Run the command again to resume.")
