"""Whether a model was trained on what it is tested on."""

from tsllm.evaluation.benchmarks.base import Benchmark
from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.scores import Overlap
from tsllm.pipelines.leakage.lineage import origin_of
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import PathLike, locate

_MOST_MATCHES = 20


def overlap_of(predictor: Predictor, benchmark: Benchmark, corpus: PathLike | None) -> Overlap:
    """Finds out whether the model was trained on the benchmark's data.

    A checkpoint records its corpora but not their location, so only `corpus` allows a search by content.
    """
    if predictor.history is None:
        if corpus is not None:
            raise UserError(f"--corpus names what a checkpoint was trained on, and {predictor.name} is none.")
        if not predictor.is_pretrained:
            return Overlap(found=False, basis="A baseline is trained on no corpus.")
        return Overlap(found=None, basis="What this model was trained on is not known.")
    stages = predictor.history.stages
    trained = {one.sha256: one for stage in stages for one in stage.corpus.members or [stage.corpus]}
    given = None if corpus is None else TrainedCorpus.of(Manifest.read(locate(corpus))).sha256
    if given is not None and given not in trained:
        raise UserError(f"{predictor.name} was not trained on {corpus}: its shards differ. Give the model's corpus.")
    datasets = {dataset for stage in stages for dataset in stage.corpus.datasets}
    verdicts = [
        _by_content(corpus, benchmark) if corpus is not None and key == given else _by_record(one, datasets, benchmark)
        for key, one in trained.items()
    ]
    if not verdicts:
        return Overlap(found=False, basis="The model was trained on no corpus.")
    worst = max(verdicts, key=lambda verdict: (False, None, True).index(verdict.found))
    if worst.found is None and (clean := [verdict for verdict in verdicts if verdict.found is False]):
        return Overlap(found=None, basis=f"{clean[-1].basis} The model has also seen another corpus. {worst.basis}")
    return worst


def _by_content(corpus: PathLike, benchmark: Benchmark) -> Overlap:
    matches, unsearched, is_conclusive = benchmark.search(corpus)
    basis = f"A search of the corpus for the scored data found {len(matches):,} match{'es' * (len(matches) != 1)}."
    if unsearched:
        basis += f" It left out {unsearched:,} series that are too short or too regular to be recognised."
    return Overlap(found=bool(matches) if is_conclusive else None, basis=basis, matches=matches[:_MOST_MATCHES])


def _by_record(corpus: TrainedCorpus, datasets: set[str], benchmark: Benchmark) -> Overlap:
    if benchmark.holds(corpus):
        return _by_content(benchmark.data, benchmark)
    if benchmark.holdout is None:
        return Overlap(found=None, basis="To search a corpus that it was trained on, name it with --corpus.")
    tested = benchmark.datasets()
    origins = set() if benchmark.trains_on_earlier_steps else set(filter(None, map(origin_of, tested)))
    if shared := sorted(dataset for dataset in datasets if origin_of(dataset) in origins):
        basis = "The model was trained on datasets of the same origin, so this is not zero-shot."
        return Overlap(found=True, basis=basis, matches=shared[:_MOST_MATCHES])
    if shared := sorted(datasets & tested):
        basis = "The model was trained on a split of these datasets. Give --corpus to search it for the test data."
        return Overlap(found=None, basis=basis, matches=shared[:_MOST_MATCHES])
    if benchmark.name in corpus.holdout:
        basis = f"The corpus held out {benchmark.name}, but perhaps not these files. Give --corpus to search it."
        return Overlap(found=None, basis=basis)
    return Overlap(found=None, basis=f"The corpus did not hold out {benchmark.name}. Give --corpus to search it.")
