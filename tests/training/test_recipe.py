import dataclasses

import pytest
from transformers import TrainingArguments

from hf_tagger import TaggerError
from hf_tagger.training.arguments import check_trainer_settings, hardware_of, training_arguments
from hf_tagger.training.recipe_files import load_recipe


def test_flags_override_the_file(write):
    data = write("folder/a.conll", "a O\n")
    path = write(
        "folder/r.yaml", "\ufefftrain: a.conll\nepochs: 2\nlearning_rate: 1e-4\ntrainer:\n  max_steps: 5\n  seed: 3\n"
    )
    recipe = load_recipe(path, {"epochs": 4, "trainer.weight_decay": 0.2})
    assert (recipe.train, recipe.epochs, recipe.learning_rate, recipe.seed) == (str(data), 4, 1e-4, 3)
    assert recipe.trainer == {"max_steps": 5, "weight_decay": 0.2}


def test_another_decoder_does_not_get_the_recipes_options(write):
    path = write("r.yaml", "decoder: semi-crf\ndecoder_options: {limit: 3}")
    assert [load_recipe(path, {"decoder": name}).decoder_options for name in ("semi-crf", "crf")] == [{"limit": 3}, {}]


def test_other_training_data_does_not_get_the_recipes_dev_data():
    assert load_recipe("quickstart", {}).dev.endswith("dev.conll")
    assert load_recipe("quickstart", {"train": "mine.conll"}).dev is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epoch: 3", "r.yaml: 'epoch' is not a setting. Did you mean 'epochs'"),
        ("lr: 0.1", "Did you mean 'learning_rate'"),
        ("max_steps: 3", "Did you mean 'trainer.max_steps'"),
        ("weight_decy: 3", "Did you mean 'trainer.weight_decay'"),
        ("epochs: -1", "epochs is -1: Input should be greater than 0"),
        ("decoder: crff", "Did you mean 'crf'"),
        ("lora_rank: 2\ntrain_embeddings: true", "cannot go with train_embeddings"),
        ("model_scheme: XY", "not a scheme"),
        ("a: [\nb", "line 2: not valid YAML"),
        ("Mira B-PER", "--train"),
        ("trainer: {max_step: 3}", "Did you mean 'max_steps'"),
        ("trainer: {warmup_ratio: 0.1}", "Did you mean 'warmup_steps'"),
        ("trainer: {max_steps: many}", "trainer.max_steps is 'many'"),
        ("trainer: {push_to_hub: true}", "cannot be set"),
    ],
)
def test_mistakes_are_named(text, message, write):
    with pytest.raises(TaggerError, match=message):
        check_trainer_settings(load_recipe(write("r.yaml", text), {}))


def test_every_trainer_setting_can_be_reached():
    fields = [field for field in dataclasses.fields(TrainingArguments) if field.default is not dataclasses.MISSING]
    given = {field.name: field.default for field in fields if field.name != "output_dir"}
    checked = check_trainer_settings(load_recipe(None, {"trainer": given}))
    assert set(given) - set(checked) == {"num_train_epochs", "learning_rate", "seed"}


def test_values_reach_trainer_with_their_types(write, tmp_path):
    text = (
        "precision: bf16\ntrainer: {adam_epsilon: 1e-6, eval_strategy: no, warmup_steps: 7, lr_scheduler_type: cosine}"
    )
    recipe = load_recipe(write("r.yaml", text), {"output": tmp_path, "epochs": 1, "learning_rate": 0})
    arguments = training_arguments(recipe, hardware_of(recipe), 1, True)
    assert (arguments.adam_epsilon, arguments.eval_strategy, arguments.get_warmup_steps(100)) == (1e-6, "no", 7)
    assert (arguments.lr_scheduler_type, arguments.bf16) == ("cosine", True)
