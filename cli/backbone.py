from typing import Annotated

import typer


def backbone(
    model: Annotated[str, typer.Argument(help="A trained model: a folder, or a name on the Hub.")],
    out: Annotated[str, typer.Option(help="A new or empty folder.")],
) -> None:
    """Export a trained model's language model, for lm-evaluation-harness and the like."""
    from tsllm.evaluation import export_backbone

    export_backbone(model, out)
