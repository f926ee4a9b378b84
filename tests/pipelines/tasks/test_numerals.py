import numpy as np
import pytest

from tsllm.pipelines.tasks.teacher_material import as_numbers


@pytest.mark.parametrize(
    ("values", "decimals", "text"),
    [
        ([-0.004, -0.0, -10.0, -0.05, 2.675], 2, "0.00, 0.00, -10.00, -0.05, 2.67"),
        ([-0.4, -10.0, 0.5], 0, "0, -10, 0"),
        ([3, np.nan, 12], None, "3, NaN, 12"),
        ([9.99, 12.5], None, "9.99, 12.50"),
        ([np.nan], None, "NaN"),
    ],
)
def test_a_series_is_written_at_one_precision_and_zero_has_no_sign(values, decimals, text):
    assert as_numbers(np.array(values, float), decimals) == text
