"""What only a GPU can show. `make gpu` runs this, and it needs no network."""

import pytest
import tiny
import torch
from torch.testing import assert_close

import hf_tagger

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
SETTINGS = {"epochs": 12, "batch_pieces": 64, "window": 32, "learning_rate": 3e-3, "head_learning_rate": 1e-2}


def test_the_loss_equals_the_cpus_and_does_not_wait_for_the_host(batches, tmp_path):
    tagger = tiny.tagger(tmp_path)
    batch = next(batches(tagger))
    loss = tagger(**batch)["loss"]
    expected = [loss, *torch.autograd.grad(loss, [*tagger.parameters()])]
    tagger, batch = tagger.cuda(), {name: tensor.cuda() for name, tensor in batch.items()}
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = tagger(**batch)["loss"]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    found = [loss, *torch.autograd.grad(loss, [*tagger.parameters()])]
    assert_close(found, expected, atol=1e-4, rtol=1e-3, check_device=False)


@pytest.mark.parametrize(
    "settings", [{}, {"precision": "fp16"}, {"trainer": {"torch_compile_mode": "reduce-overhead"}}]
)
def test_a_model_trained_on_the_gpu_tags_on_both(settings, encoder, people, tmp_path):
    metrics = hf_tagger.train(train=people, dev=people, model=encoder, output=tmp_path, **SETTINGS, **settings)
    scores = [hf_tagger.evaluate(hf_tagger.pipeline(tmp_path, device), people) for device in ("cuda", "cpu")]
    assert min(own["f1"] for own in (metrics["dev"], *scores)) > 0.95


def test_a_batch_too_large_for_the_memory_is_split(people, capsys, tmp_path):
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 12}
    encoder, data = tiny.save_encoder(tmp_path / "encoder", **sizes), tmp_path / "many.conll"
    data.write_text(people.read_text() * 60)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(4e9 / torch.cuda.get_device_properties(0).total_memory)
    try:
        hf_tagger.train(train=data, dev=people, model=encoder, output=tmp_path / "run", epochs=1, batch_pieces=32_768)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "rows at a time" in capsys.readouterr().err and (tmp_path / "run" / "config.json").exists()
