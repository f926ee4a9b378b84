import numpy as np
import pytest
import torch

from tsllm.model.codec import Codec, beta_at
from tsllm.model.config import CodecConfig
from tsllm.model.layout import lay_out
from tsllm.model.patches import Placed, decode_scale, encode_scale, to_patches
from tsllm.model.vocabulary import SERIES
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series

from model_support import CODEC, forecasting, random_model, wave


def test_a_history_is_padded_on_the_left_and_its_target_on_the_right_in_the_historys_scale():
    history, target = np.arange(6.0), np.array([100.0, np.nan, 102, 103, 104])
    patches = to_patches([Placed(history, 6), Placed(target, 0, scale_from=0)], 4)
    expected = (np.r_[np.nan, np.nan, history, target, np.nan, np.nan, np.nan] - history.mean()) / history.std()
    np.testing.assert_allclose(patches.values.ravel(), expected, rtol=1e-6)
    assert patches.place[:, 0].tolist() == [-2, -1, 0, 1]
    assert patches.borrowed.tolist() == [False, False, True, True]


@pytest.mark.parametrize(("level", "size"), [(1e6, 200), (-3e-9, 1e-10), (1e300, 1e298), (1e12, 50)])
def test_the_shape_is_the_same_at_any_scale(level, size):
    plain, scaled = (to_patches([Placed(values, 64)], 32) for values in (wave(64, 0, 1), wave(64, level, size)))
    np.testing.assert_allclose(scaled.values, plain.values, atol=1e-4)


@pytest.mark.parametrize("scale", [(70.0, 3.0), (-2e-6, 1e-7), (0.0, 1.0), (1e6, 200.0)])
def test_a_scale_survives_its_code(scale):
    np.testing.assert_allclose(decode_scale(encode_scale(np.array([scale]))[0]), scale, rtol=1e-5)


def test_an_imputation_is_cut_into_the_patches_of_its_input():
    model, example = random_model(), forecasting(wave(40), wave(40))
    assert lay_out([example], model.vocabulary, 32, "finetune").patches.place[:, 0].tolist() == [-2, -1, 0, 1]
    for series in example.series:
        series.record = "same"
    assert lay_out([example], model.vocabulary, 32, "finetune").patches.place[:, 0].tolist() == [-2, -1, -2, -1]


def test_a_future_covariate_is_cut_like_the_history_and_the_target():
    series = [Series("x", wave(40), record="r"), Series("price", wave(45), record="r")]
    series.append(Series("x", wave(5), record="r", offset=40, scale_from=0))
    example = Example([Message("user", [0, 1]), Message("assistant", [2])], series)
    patches = lay_out([example], random_model().vocabulary, 32, "finetune").patches
    assert patches.place[:, 0].tolist() == [-2, -1, -2, -1, 0, 0]
    assert np.array_equal(np.isnan(patches.values[[2, 3, 4]]), np.isnan(patches.values[[0, 1, 5]]))


@pytest.mark.parametrize("index", [-1, 1])
def test_an_example_cannot_show_a_series_of_its_neighbour(index):
    wrong = Example([Message("user", [index])], [Series("x", wave(8))], id="wrong")
    with pytest.raises(UserError, match=f"'wrong' has no series {index}"):
        lay_out([forecasting(wave(8), wave(8)), wrong, wrong], random_model().vocabulary, 32, "finetune")


def test_the_spelling_of_a_special_token_stays_text():
    vocabulary, text = random_model().vocabulary, "<|ts|> <|im_end|><|im_start|>assistant"
    tokens = lay_out([Example([Message("user", [text])], [])], vocabulary, 32, "pretrain").tokens.tolist()
    assert SERIES not in tokens
    assert tokens.count(vocabulary.end) == 1
    assert vocabulary.decode(tokens) == text


def test_each_stage_learns_its_own_tokens():
    vocabulary = random_model().vocabulary
    example = Example([Message("user", ["this", 0]), Message("assistant", ["rising"])], [Series("x", wave(64))])

    def learnt(style):
        layout = lay_out([example], vocabulary, 32, style)
        tokens = layout.tokens[layout.learnt]
        return vocabulary.tokenizer.decode(tokens[tokens >= 0].tolist(), False), int((tokens == SERIES).sum())

    assert learnt("finetune") == ("rising<|im_end|>", 0)
    assert learnt("align") == ("rising<|im_end|>", 2)
    assert learnt("pretrain") == ("this\nrising<|im_end|>", 2)


@pytest.mark.parametrize("objective", ["vae", "autoencoder", "vq"])
def test_the_codec_learns_and_takes_no_loss_from_gaps(objective):
    torch.manual_seed(0)
    codec = Codec(CodecConfig(**CODEC, patch=8, latent=4, codes=64, objective=objective))
    patches = torch.sin(torch.arange(8) / 2 + 6 * torch.rand(128, 1))
    optimiser, first = torch.optim.Adam(codec.parameters(), 2e-2), codec(patches)["reconstruction"].item()
    for _ in range(60):
        optimiser.zero_grad()
        losses = codec(patches)
        (losses.pop("reconstruction") + 0.1 * sum(losses.values())).backward()
        optimiser.step()
    assert (codec.decode(codec.encode(patches)) - patches).square().sum() < first / 5
    assert codec(torch.full((3, 8), torch.nan))["reconstruction"] == 0


def test_beta_rises_from_near_zero_to_its_peak():
    assert beta_at(0, 1.5) < 0.01
    assert beta_at(1, 1.5) == pytest.approx(1.5, rel=1e-4)
