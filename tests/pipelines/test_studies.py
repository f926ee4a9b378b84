import numpy as np
import pytest

from tsllm.pipelines.leakage.exclusions import WHOLE, Exclusions
from tsllm.pipelines.tasks.making import training_parts
from tsllm.schemas.record import Channel, Record, Segment
from tsllm.sources.batches import Batch


@pytest.mark.parametrize(("removals", "trained"), [([], range(80)), ([(0, WHOLE, 30)], range(30))])
def test_a_study_sees_the_values_texts_and_labels_of_the_training_steps_and_no_others(removals, trained):
    texts = tuple((step, "text") for step in range(100))
    segments = (Segment(0, 45, "calm"), Segment(45, 90, "storm"), Segment(90, 100, "calm"))
    record = Record("a", "a", [Channel("x", np.arange(100))], cuts=(80, 90), texts=texts, segments=segments)
    (seen,) = training_parts([Exclusions(np.array(removals, int).reshape(-1, 3)).record(Batch([record]), 0, 0)])
    assert seen.channels[0].values.tolist() == [step for step, _ in seen.texts] == list(trained)
    assert [step for start, stop, _ in seen.segments for step in range(start, stop)] == list(trained)
