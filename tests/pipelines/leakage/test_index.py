import numpy as np
import pytest

from tsllm.analysis.shingles import SHORTEST_OVERLAP
from tsllm.pipelines.leakage import index as index_module
from tsllm.pipelines.leakage.index import Index, mark
from tsllm.pipelines.leakage.lineage import origin_of, public_origin
from tsllm.schemas.record import Channel, Record

STEPS = np.arange(600)


def index_of(series):
    marks = [mark([Record(str(name), "held", [Channel("x", values)], cuts=(0, 0))]) for name, values in series.items()]
    return Index(lambda: marks)


def family(kind, seed):
    rng = np.random.default_rng(seed)
    return {
        "walk": lambda: rng.normal(size=600).cumsum(),
        "daily cycle": lambda: (50 + 20 * np.sin(STEPS * np.pi / 12) + rng.normal(0, 0.5, 600)).round(1),
        "counts": lambda: rng.poisson(3, 600).astype(float),
        "intermittent": lambda: rng.poisson(2, 600) * (rng.random(600) < 0.3).astype(float),
    }[kind]()


KINDS = ["walk", "daily cycle", "counts", "intermittent"]
COPIES = {
    "cropped": lambda values: values[137:420],
    "rescaled and shifted": lambda values: values[50:] * 0.37 + 1234.5,
    "in float32": lambda values: (values[50:] * 1e-3 - 7).astype(np.float32).astype(float),
    "upside down": lambda values: -3 * values[50:],
    "inside another": lambda values: np.concatenate([family("walk", 999), values[200:400], family("walk", 998)]),
    "with gaps": lambda values: np.where(STEPS % 150 == 7, np.nan, values),
    "enormous": lambda values: values[50:] * 1e300,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("copy", COPIES)
def test_a_changed_copy_is_found_and_named(kind, copy):
    held = {seed: family(kind, seed) for seed in range(20)}
    found = index_of(held).find((seed, COPIES[copy](values)) for seed, values in held.items())
    assert found == {seed: str(seed) for seed in held}


def test_the_shortest_overlap_is_found_wherever_it_lies():
    values = family("walk", 0)
    starts = range(len(values) - SHORTEST_OVERLAP + 1)
    found = index_of({"a": values}).find((at, values[at : at + SHORTEST_OVERLAP] * 2.5 + 1) for at in starts)
    assert list(found) == list(starts)


@pytest.mark.parametrize("kind", KINDS)
def test_strangers_of_the_same_kind_match_nothing(kind):
    index = index_of({seed: family(kind, seed) for seed in range(300)})
    assert index.find((seed, family(kind, seed)) for seed in range(300, 600)) == {}


@pytest.mark.parametrize(
    "plain", [np.zeros(600), np.full(600, np.nan), STEPS * 0.1, STEPS % 2.0, STEPS // 24 % 7 // 5]
)
def test_flat_and_plain_stretches_match_nothing(plain):
    index = index_of({"a": np.concatenate([family("walk", 0), plain]), "flat": np.zeros(600)})
    assert index.find([("b", np.concatenate([plain, family("walk", 1)])), ("flat", np.zeros(600))]) == {}


def test_a_sparse_series_matches_only_as_a_whole():
    sparse = np.zeros(51)
    sparse[[4, 30]] = 0.1, 2
    tried = {"same": sparse.astype(np.float32).astype(float), "moved": np.roll(sparse, 1), "doubled": 2 * sparse}
    assert index_of({"a": sparse}).find(tried.items()) == {"same": "a"}


def test_an_overlap_is_found_across_the_pieces_of_a_long_series(monkeypatch):
    monkeypatch.setattr(index_module, "BATCH_POINTS", 64)
    values = family("walk", 0)
    assert index_of({"a": values}).find([("b", values[495:530])]) == {"b": "a"}
    assert index_of({"b": values[495:530]}).find([("a", values)]) == {"a": "b"}


@pytest.mark.parametrize(
    ("one", "other", "related"),
    [
        ("electricity/15T", "electricity_weekly", True),
        ("solar/10T", "solar_weekly", True),
        ("car_parts_with_missing", "car_parts", True),
        ("ett1/H", "ETTh1", True),
        ("m4_hourly", "m4_daily", False),
        ("electricity/H", "australian_electricity_demand", False),
    ],
)
def test_lineage_joins_the_names_of_one_origin(one, other, related):
    assert (origin_of(one) == origin_of(other)) is related


def test_a_users_file_with_an_everyday_name_has_no_lineage():
    assert (public_origin("table", "hospital"), public_origin("monash", "hospital")) == (None, "hospital")
