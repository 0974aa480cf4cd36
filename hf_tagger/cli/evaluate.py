from typing import Any

import click

from hf_tagger.cli.options import (
    data_options,
    given,
    layer_option,
    model_argument,
    rules_option,
    scoring_options,
    show,
    threshold_option,
)


@click.command()
@model_argument
@click.argument("data")
@scoring_options
@click.option("--raw-text", is_flag=True, help="Tag each sentence's text, not its given words.")
@click.option("--lone-sentences", is_flag=True, help="Tag each sentence without the rest of its document.")
@rules_option
@layer_option
@threshold_option
@data_options()
def evaluate(model: str, data: str, as_json: bool, **options: Any) -> None:
    """Score a model on labelled data.

    MODEL is a folder or a Hub id. Where DATA has splits, its test split is used.
    """
    from hf_tagger.inference import evaluation
    from hf_tagger.scoring.tables import format_scores

    show(evaluation.evaluate(model, data, **given(options)), as_json, format_scores)
