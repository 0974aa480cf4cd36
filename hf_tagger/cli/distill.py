from typing import Any

import click

from hf_tagger.cli.options import given, json_option, model_argument, show
from hf_tagger.cli.recipe_options import data_and_settings, parse_assignments, run_options


@click.command()
@model_argument
@click.option("--output", metavar="DIR", required=True, help="The student's folder.")
@click.option(
    "--student", metavar="NAME", help="half (the default: the teacher's lower half), small, a recipe or an encoder."
)
@click.option("--unlabelled", metavar="DATA", help="More text, for the teacher alone to label.")
@json_option
@run_options
@data_and_settings
def distill(model: str, as_json: bool, changes: tuple[str, ...], **flags: Any) -> None:
    """Train a faster student on a teacher's probabilities.

    MODEL is the teacher. Both models' accuracy and speed are printed.
    """
    from hf_tagger.training import distilling

    metrics = distilling.distill(model, **parse_assignments(changes, "--set") | given(flags))
    if "distillation" in metrics:
        show(metrics["distillation"], as_json, distilling.format_distillation)
