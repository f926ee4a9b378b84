from typing import Annotated

import typer

from tsllm.cli.stats import Corpus


def report(
    corpus: Corpus,
    out: Annotated[str | None, typer.Option(help="The HTML file.", show_default="CORPUS/report.html")] = None,
    examples: Annotated[
        int | None,
        typer.Option(
            min=0, help="How many examples to show of each part.", show_default="3, and none of restricted data"
        ),
    ] = None,
) -> None:
    """Write one HTML page with a corpus's tokens, mixture, drops and a gallery of examples."""
    from tsllm import pipelines

    print(pipelines.report(corpus, out, examples=examples))
