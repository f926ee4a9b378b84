"""The GPU's fast path on a CPU, with plain PyTorch in place of the flash kernel."""

import weakref
from functools import partial
from itertools import pairwise

import pytest
import torch
from torch.nn import functional

from tsllm.model import attention
from tsllm.model.training import kernels, setup
from tsllm.model.training.kernels import enable_fast_kernels
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import LossWeights
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.trainer import Trainer

from model_support import as_rows, batch_of, mixed_examples, random_model

CPU = Ranks(0, 1, torch.device("cpu"))


def reference(query, key, value, offsets, key_offsets, longest, key_longest, *, scale, window_size, enable_gqa):
    """What the documentation of `varlen_attn` says that it computes."""
    assert offsets.dtype == torch.int32 and longest == offsets.diff().max() and window_size[1] == 0
    outputs = []
    for start, stop in pairwise(offsets.tolist()):
        mask = torch.ones(stop - start, stop - start, dtype=torch.bool).tril()
        mask = mask.triu(-window_size[0]) if window_size[0] >= 0 else mask
        states = [x[start:stop].transpose(0, 1) for x in (query, key, value)]
        outputs.append(functional.scaled_dot_product_attention(*states, mask, scale=scale, enable_gqa=enable_gqa))
    return torch.cat(outputs, dim=1).transpose(0, 1)


def masked(query, key, value, offsets, *rest, scale, **options):
    """The same without a loop, so that it compiles into one graph."""
    example = (torch.arange(len(query))[:, None] >= offsets).sum(dim=1)
    states = [x.transpose(0, 1) for x in (query, key, value)]
    mask = (example[:, None] == example).tril()
    return functional.scaled_dot_product_attention(*states, mask, scale=scale, enable_gqa=True).transpose(0, 1)


def across_examples(query, key, value, offsets, *rest, **options):
    return reference(query, key, value, offsets[[0, -1]], None, len(query), None, **options)


def without_window(*arguments, **options):
    return reference(*arguments, **options | {"window_size": (-1, 0)})


def not_a_number(*arguments, **options):
    return reference(*arguments, **options) * torch.nan


def missing(*arguments, **options):
    raise RuntimeError("no kernel image is available")


def usual_model(family, **settings):
    model = random_model(family, **settings)
    model.bf16, model.backbone.config.initializer_range = True, 0.02
    return model


@pytest.mark.parametrize(
    ("family", "kernel", "problem"),
    [
        ("llama", reference, None),
        ("sliding window", reference, None),
        ("llama", across_examples, "differ from the plain ones"),
        ("sliding window", without_window, "differ from the plain ones"),
        ("llama", not_a_number, "differ from the plain ones"),
        ("llama", missing, "no kernel image"),
        ("gpt2", reference, "no attention dropout"),
        ("cannot be packed", reference, "does not have plain attention"),
    ],
)
def test_the_fast_kernels_are_used_only_if_they_agree_with_the_plain_ones(
    monkeypatch, caplog, family, kernel, problem
):
    monkeypatch.setattr(attention, "varlen_attn", kernel)
    monkeypatch.setattr(kernels, "_PROBE_TOKENS", 300)
    model = usual_model(family)
    with torch.compiler.set_stance("force_eager"):
        setup.choose_kernels(model, CPU)
    assert model.varlen == bool(model.compiled_loss) == (problem is None)
    warnings = " ".join(record.message for record in caplog.records if record.levelname == "WARNING")
    assert problem in warnings if problem else not warnings


def test_only_a_pass_that_is_too_long_recomputes_its_activations_and_its_gradient_is_the_same():
    model, calls = random_model().train(), []
    model.backbone.model.layers[0].mlp.register_forward_pre_hook(lambda *_: calls.append(None))
    batch = batch_of(model, mixed_examples())

    def gradient(limit):
        calls.clear()
        model.zero_grad()
        model.recompute_activations(above=limit)
        sum(model(batch).values()).backward()
        return len(calls), torch.cat([weight.grad.flatten() for weight in model.parameters()])

    (once, kept), (twice, recomputed) = gradient(len(batch.tokens)), gradient(len(batch.tokens) - 1)
    assert (once, twice) == (1, 2)
    torch.testing.assert_close(recomputed, kept)


def test_capacity_is_what_remains_of_the_memory_over_what_a_token_takes(monkeypatch):
    """A made-up GPU of 10 GB, on which the weights take 1 GB and a token's activations 100 kB."""
    model, lengths = random_model(), []
    model.register_forward_pre_hook(lambda _, inputs: lengths.append(len(inputs[0].tokens)))
    for name, answer in {
        "memory_stats": lambda _: {"requested_bytes.all.current": 1e9 + 1e5 * lengths[-1]},
        "max_memory_allocated": lambda _: 1e9 + 1e5 * lengths[-1],
        "reset_peak_memory_stats": lambda _: None,
        "memory_reserved": lambda _: 2e9,
        "mem_get_info": lambda _: (8e9, 10e9),
    }.items():
        monkeypatch.setattr(torch.cuda, name, answer)
    trainer = Trainer(objective_of("pretrain", model, LossWeights()), CPU, 0)
    assert 0.8 * 90_000 < setup.measure_capacity(model, trainer) < 0.9 * 90_000
    assert all(weight.grad is None for weight in model.parameters())


def test_the_pass_size_leaves_room_for_framing_and_ignores_small_changes_in_memory():
    assert [setup.pass_size(capacity) for capacity in (-50, 3000, 12_400, 13_000)] == [2048, 2048, 10_240, 10_240]


@pytest.mark.slow
def test_compiled_layers_take_the_plain_steps_with_one_graph_for_every_length(monkeypatch):
    def steps(fast):
        model, examples = usual_model("qwen2"), mixed_examples()
        objective = objective_of("pretrain", model, LossWeights())
        model.recompute_activations(above=10_000)
        if fast:
            enable_fast_kernels(model)
        trainer = Trainer(objective, CPU, 0)
        for number, some in enumerate([examples, examples[:3], examples[2:]]):
            with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
                losses = trainer.update([objective.prepare(as_rows(some), None, training=False)], 1e-4, 0)
            yield losses

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    graphs = []
    monkeypatch.setattr(attention, "varlen_attn", masked)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend, fullgraph=True))
    torch.compiler.reset()
    for fast, plain in zip(steps(fast=True), steps(fast=False), strict=True):
        assert fast == pytest.approx(plain, rel=0.03)
    assert len(graphs) == 2  # one for all layers, and one for the loss


@pytest.mark.slow
def test_choosing_kernels_keeps_the_callers_graphs_and_frees_the_probe(monkeypatch):
    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    def shallow_copy(*arguments):
        copy = make_copy(*arguments)
        probed.extend(map(weakref.ref, copy.parameters()))
        return copy

    graphs, probed, make_copy = [], [], kernels._shallow_copy
    own = torch.compile(lambda x: x + 1, backend=backend)
    own(torch.zeros(3))
    monkeypatch.setattr(attention, "varlen_attn", masked)
    monkeypatch.setattr(kernels, "_PROBE_TOKENS", 300)
    monkeypatch.setattr(kernels, "_shallow_copy", shallow_copy)
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend, fullgraph=True))
    with torch._dynamo.config.patch(recompile_limit=1):  # as if earlier stages had used up the limit
        for stage in ("align", "pretrain"):
            model = usual_model("llama")
            objective_of(stage, model, LossWeights())
            setup.choose_kernels(model, CPU)
            assert model.varlen
    assert len(graphs) > 3 and not any(weight() is not None for weight in probed)
    with torch.compiler.set_stance("fail_on_recompile"):
        own(torch.zeros(3))
