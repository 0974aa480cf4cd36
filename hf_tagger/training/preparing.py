"""From a recipe and its data to a trainer, with every open choice made."""

import math
from dataclasses import replace
from typing import Any

from transformers import set_seed

from hf_tagger.decoding.pairs import SPAN_DECODER
from hf_tagger.log import log
from hf_tagger.modeling.hardware import is_tpu
from hf_tagger.training import defaults
from hf_tagger.training.arguments import hardware_of, training_arguments
from hf_tagger.training.batches import Examples
from hf_tagger.training.building import new_tagger
from hf_tagger.training.composing import wants_encoder
from hf_tagger.training.data import Data
from hf_tagger.training.output import source_names
from hf_tagger.training.recipe import Recipe
from hf_tagger.training.storage import StoredRows
from hf_tagger.training.teacher import Teacher
from hf_tagger.training.trainer import TaggerTrainer


def prepare(asked: Recipe, data: Data) -> TaggerTrainer:
    hardware = hardware_of(asked)
    model = asked.model or (defaults.default_encoder(data.sample) if wants_encoder(asked) else None)
    if not asked.model and model not in (None, defaults.ENGLISH_ENCODER):
        log.info(f"The text does not look English, so the encoder is {model}. Choose another with --model.")
    teacher = Teacher(asked.teacher, asked, data, hardware.device.type) if asked.teacher else None
    data = teacher.data if teacher else data
    set_seed(asked.seed)
    # On a CPU, the fused attention kernel's backward pass is slow in bf16.
    tagger = new_tagger(
        model, asked, data, teacher, eager=(hardware.device.type, hardware.precision) == ("cpu", "bf16")
    )
    is_pretrained = tagger.pretrained is not None
    hardware = hardware if is_pretrained or asked.precision != "auto" else replace(hardware, precision="fp32")
    rows = StoredRows(tagger, data)

    pieces = int(rows.lengths.sum())
    batch_pieces = asked.batch_pieces or defaults.default_batch_pieces(pieces)
    fixed_shapes = is_tpu(hardware.device) or hardware.compiles
    examples = Examples(rows, tagger.encoder, batch_pieces, hardware.processes, fixed_shapes, teacher)
    epochs = asked.epochs or defaults.default_epochs(pieces, examples.pieces, asked.schedule, is_pretrained)
    rate = asked.learning_rate
    if rate is None:
        rate = defaults.default_learning_rate(tagger.config, bool(asked.lora_rank), asked.schedule)
    chosen: dict[str, Any] = {"model": model, "window": tagger.settings.window, "context": tagger.settings.context}
    if not asked.tasks:
        # The span decoder's options follow from the data, and would hold back a run on other data.
        options = asked.decoder_options if tagger.settings.decoder == SPAN_DECODER else tagger.settings.decoder_options
        chosen |= {"decoder": tagger.settings.decoder, "decoder_options": options}
    chosen["pooling"] = tagger.settings.pooling
    if asked.embedders:
        chosen["dropout"] = (tagger.settings.architecture or {})["dropout"]
    chosen |= {"batch_pieces": batch_pieces, "epochs": epochs, "learning_rate": rate, "precision": hardware.precision}
    recipe = asked.model_copy(update=chosen)
    # Now, while the files are there to show that they are files. Later a relative path could pass for a Hub id.
    recipe = recipe.model_copy(update=source_names(recipe, keeps_objects=True))

    arguments = training_arguments(
        recipe, hardware, math.ceil(examples.per_batch / hardware.processes), tagger.encoder.packs
    )
    if teacher:
        teacher.mark()
    log.info(
        f"Training {model or ' + '.join(spec['type'] for spec in asked.embedders or ())} "
        f"with a {tagger.settings.decoder} decoder on {hardware} in {recipe.precision if is_pretrained else 'fp32'}: "
        f"{len(data.labels)} labels, {epochs:g} epochs, {examples.pieces} pieces a step in "
        f"{'packed' if tagger.encoder.packs else 'padded'} rows{' with document context' * tagger.settings.context}, "
        f"learning rate {rate:g}"
    )
    return TaggerTrainer(tagger, arguments, examples, data, recipe)
