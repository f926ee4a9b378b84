from tsllm.cli.stats import Corpus
from tsllm.schemas.errors import UserError


def verify(corpus: Corpus) -> None:
    """Check every shard against the manifest."""
    from tsllm import pipelines

    if problems := pipelines.verify(corpus):
        print("\n".join(problems))
        raise UserError(f"{corpus} is not whole. Move any foreign file away; `tsllm build` then restores the rest.")
    print(f"{corpus} is whole: every shard matches the manifest.")
