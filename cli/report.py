from typing import Annotated

import typer

from tsllm.cli.stats import Corpus


def report(
    corpus: Corpus,
    out: Annotated[str | None, typer.Option(help="The HTML file.", show_default="CORPUS/report.html")] = None,
    examples: Annotated[int, typer.Option(min=0, help="How many to show of each part.")] = 3,
) -> None:
    """Write one HTML page with a corpus's tokens, mixture, drops and a gallery of examples."""
    from tsllm import pipelines

    print(pipelines.report(corpus, out, examples=examples))
