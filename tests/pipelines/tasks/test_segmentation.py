import json

import numpy as np
import pytest

from tsllm import sources
from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.tasks.segmentation import Segmentation
from tsllm.schemas.record import Segment

from labelled_support import HOUR, made, record_of, waves, write_sleep
from support import examples, part, text_of


@pytest.fixture(scope="module")
def wearer(tmp_path_factory):
    """The fixture's enmo is zero in an annotated night, and nowhere else."""
    nights = {"a": [(6, 14), (30.5, 38), (None, None), (78, 85)]}
    return next(sources.read("sleep", **write_sleep(tmp_path_factory.mktemp("sleep"), nights, 100)))


@pytest.mark.parametrize(("downsample", "freq"), [(None, "min"), (60, "5min"), (1, "5s")])
def test_indices_point_at_the_changes_in_the_series_that_is_shown(wearer, downsample, freq):
    events = 0
    for _, example in made(Segmentation(downsample=downsample), wearer, 60):
        enmo = example.series[1]
        changes = np.diff((enmo.values == 0).astype(int))
        expected = {"onset indices": changes == 1, "wakeup indices": changes == -1}
        answer = json.loads(text_of(example, "assistant"))
        assert answer == {key: (np.flatnonzero(flags) + 1).tolist() for key, flags in expected.items()}
        assert (enmo.freq, bool(enmo.derived)) == (freq, downsample != 1)
        events += np.count_nonzero(changes)
    assert events > 10


def test_no_window_reaches_into_a_night_without_annotation(wearer):
    found = [example.series[0] for _, example in made(Segmentation(), wearer, 50)]
    hours = [(one.offset / HOUR, (one.offset + 12 * len(one.values)) / HOUR) for one in found]
    assert all(stop <= 42 or 74 <= start < stop <= 89 for start, stop in hours)
    assert {start < 42 for start, _ in hours} == {True, False}
    first = found[0]
    assert first.values[3] == pytest.approx(wearer.channels[0].values[first.offset + 36 :][:12].mean())


def test_other_states_are_marked_by_start_and_end_in_every_wording():
    record = record_of(waves(100, 1)[:, 0], segments=(Segment(0, 9, "rain"), Segment(40, 100, "rain")))
    record.segment_label = "rain"
    found = [example for _, example in made(Segmentation(), record, 60)]
    assert {text_of(example, "assistant") for example in found} == {'{"start indices": [40], "end indices": [9]}'}
    assert len({example.meta["template"] for example in found}) == len(Segmentation().wordings("segmentation")) >= 8
    assert all("rain" in text_of(e, "user") and "sleep" not in text_of(e, "user") for e in found)


def test_a_record_without_segments_is_dropped():
    with pytest.raises(Drop, match="no labelled segment"):
        list(made(Segmentation(), record_of(np.ones(600))))


def test_a_labelled_record_in_which_the_state_never_occurs_answers_with_empty_lists():
    (_, example), *_ = made(Segmentation(), record_of(np.ones(600), segment_label="rain"), 1)
    assert example.meta["events"] == {"start indices": [], "end indices": []}


def test_a_participant_stays_in_one_split(tmp_path, build):
    nights = {f"p{number}": [(0.5, 1.5)] for number in range(12)}
    source = {"kind": "sleep", **write_sleep(tmp_path / "data", nights, 2), "split": [0.5, 0, 0.5]}
    corpus = build(part("sleep", source, "segmentation"))
    train, test = ({e.entities[0] for e in examples(corpus, split=split)} for split in ("train", "test"))
    assert train and test and len(train) + len(test) == len(train | test) == 12
