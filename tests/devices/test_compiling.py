"""What CUDA graphs and TPUs need of a step, as far as a CPU can show it."""

import pytest
import tiny
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing import assert_close

import hf_tagger


@pytest.mark.parametrize(("family", "settings"), [("bert", {}), ("roberta", {"pooling": "mean"})])
def test_a_step_is_one_graph_that_is_compiled_once(family, settings, batches, tmp_path):
    torch._dynamo.reset()
    tagger, counter = tiny.tagger(tmp_path, family, **settings), CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(tagger, backend=counter, fullgraph=True, dynamic=False)
    for batch in batches(tagger):
        losses = [model(**batch)["loss"] for model in (compiled, tagger)]
        assert_close(
            *([loss, *torch.autograd.grad(loss, [*tagger.parameters()])] for loss in losses), atol=1e-4, rtol=1e-3
        )
    assert counter.frame_count == 1


def test_a_step_reads_no_value_back(batches, tmp_path):
    """Tensors on the meta device have no values, so any operation that needs one fails."""
    tagger = tiny.tagger(tmp_path).train()
    batch = {name: tensor.to("meta") for name, tensor in next(batches(tagger)).items()}
    tagger.to("meta")(**batch)["loss"].backward()
    assert all(weight.grad is not None for weight in tagger.parameters())


def test_a_compiled_run_has_one_shape_and_learns(encoder, people, tmp_path):
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    settings = {"epochs": 6, "batch_pieces": 96, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    trainer = {"torch_compile_backend": "aot_eager", "use_cpu": True}
    metrics = hf_tagger.train(train=people, dev=people, model=encoder, output=tmp_path, trainer=trainer, **settings)
    counters = torch._dynamo.utils.counters
    assert metrics["dev"]["f1"] > 0.9 and counters["stats"]["unique_graphs"] == 1 and not counters["graph_break"]
