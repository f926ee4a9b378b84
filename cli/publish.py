from typing import Annotated

import typer


def publish(
    folder: Annotated[str, typer.Argument(help="A corpus, or the folder of a trained model.")],
    repo: Annotated[str, typer.Argument(help="OWNER/NAME on the Hugging Face Hub. It is created if necessary.")],
    public: Annotated[bool, typer.Option("--public", help="Anyone may see it. The default is private.")] = False,
    confirm: Annotated[
        list[str] | None, typer.Option(metavar="PART", help="You have checked this part's terms. Repeatable.")
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="PART", help="Leave this part out. Repeatable.")] = None,
    replace_card: Annotated[
        bool, typer.Option("--replace-card", help="Go ahead although the card on the Hub was edited.")
    ] = False,
) -> None:
    """Upload a corpus or a model to the Hugging Face Hub, or resume or update an upload."""
    from tsllm import pipelines

    done = pipelines.publish(
        folder, repo, public=public, confirm=confirm or (), skip=skip or (), replace_card=replace_card
    )
    changes = f"files added or changed: {done.added:,}, removed: {done.removed:,}"
    print(
        f"{done.url} ({'public' if public else 'private'}): {changes if done.added or done.removed else 'up to date'}"
    )
