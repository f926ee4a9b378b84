"""Training and loading leave the caller's random generators and PyTorch settings as they were."""

import random

import numpy as np
import pytest
import torch

from tsllm.model import TsLLM, text_prompt, train
from tsllm.model.training.ranks import join_ranks, seed_generators
from tsllm.schemas.errors import UserError

from model_support import PRESET


def global_settings():
    return {
        "torch generator": torch.get_rng_state().tolist(),
        "numpy generator": np.random.get_state()[1].tolist(),
        "python generator": random.getstate(),
        "cuDNN attention": torch.backends.cuda.cudnn_sdp_enabled(),
        "gradients": torch.is_grad_enabled(),
        "dtype": torch.get_default_dtype(),
        "threads": torch.get_num_threads(),
    }


def test_training_changes_no_global_setting_and_ignores_the_callers_seed(small_corpus, trained, tmp_path):
    torch.manual_seed(123)
    before = global_settings()
    history = train(PRESET, small_corpus, tmp_path / "run", stages=["codec"], progress=False)
    assert global_settings() == before
    assert history.stages[0].validation == TsLLM.from_pretrained(trained).history.stages[0].validation


def test_loading_and_sampling_change_no_global_setting(trained):
    before = global_settings()
    TsLLM.from_pretrained(trained).generate([text_prompt("Hello")], max_tokens=2, temperature=1)
    assert global_settings() == before


@pytest.mark.parametrize("enabled", [True, False])
def test_settings_are_restored_after_an_error(enabled, request):
    original = torch.backends.cuda.cudnn_sdp_enabled()
    request.addfinalizer(lambda: torch.backends.cuda.enable_cudnn_sdp(original))
    torch.backends.cuda.enable_cudnn_sdp(enabled)
    before = global_settings()
    with pytest.raises(UserError), join_ranks():
        assert not torch.backends.cuda.cudnn_sdp_enabled()
        seed_generators(1)
        raise UserError("out of memory")
    assert global_settings() == before


def test_seeding_draws_the_same_numbers_as_manual_seed():
    """So a run that an earlier release began resumes with the same dropout."""
    torch.manual_seed(7)
    expected = torch.rand(4)
    seed_generators(7)
    assert torch.equal(torch.rand(4), expected)
