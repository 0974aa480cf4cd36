from typing import Any

import click

from hf_tagger.cli.options import given
from hf_tagger.cli.recipe_options import parse_assignments, recipe_options


@click.command()
@click.option("--output", metavar="DIR", help="The model's folder. [default: runs/model]")
@click.option("--overwrite", is_flag=True, help="Replace a model that is already in that folder.")
@click.option(
    "--resume", is_flag=True, help="Go on with the run in that folder. Settings that are left out are its own."
)
@click.option("--seed", type=int, metavar="N")
@recipe_options
def train(recipe: str | None, overwrite: bool, resume: bool, changes: tuple[str, ...], **flags: Any) -> None:
    """Fine-tune an encoder on labelled data.

    RECIPE is a shipped name, such as quickstart, or a YAML file. Flags override it.
    """
    from hf_tagger.scoring.tables import format_scores
    from hf_tagger.training.processes import is_first_process
    from hf_tagger.training.recipe import load_recipe
    from hf_tagger.training.run import run_recipe

    metrics = run_recipe(load_recipe(recipe, parse_assignments(changes, "--set") | given(flags)), overwrite, resume)
    if is_first_process():
        split = "test" if "test" in metrics else "dev"
        click.echo(f"Scores on the {split} data\n{format_scores(metrics[split])}")
