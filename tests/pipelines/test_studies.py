import numpy as np
import pytest

from tsllm.pipelines.leakage.stretches import without
from tsllm.pipelines.studies import training_parts
from tsllm.schemas.record import Channel, Record, Segment


@pytest.mark.parametrize(
    ("stretches", "trained"), [([], range(80)), ([(30, 50), (60, 70)], [*range(30), *range(50, 60), *range(70, 80)])]
)
def test_a_study_sees_the_values_texts_and_labels_of_the_training_steps_once_and_no_others(stretches, trained):
    texts = tuple((step, "text") for step in range(100))
    segments = (Segment(0, 45, "calm"), Segment(45, 90, "storm"), Segment(90, 100, "calm"))
    record = Record("a", "a", [Channel("x", np.arange(100))], cuts=(80, 90), texts=texts, segments=segments)
    seen = list(training_parts(without(record, stretches)))
    assert [value for one in seen for value in one.channels[0].values if not np.isnan(value)] == list(trained)
    assert [step for one in seen for step, _ in one.texts] == list(trained)
    assert [step for one in seen for start, stop, _ in one.segments for step in range(start, stop)] == list(trained)
