from typing import Any

import click

from hf_tagger.cli.options import given, visibility_option
from hf_tagger.cli.recipe_options import parse_assignments, recipe_options, run_options


@click.command()
@click.option("--output", metavar="DIR", help="The model's folder. [default: runs/model]")
@run_options
@click.option("--push-to-hub", metavar="REPO", help="Upload the model. The token and the repo are checked first.")
@visibility_option
@recipe_options
def train(recipe: str | None, changes: tuple[str, ...], **flags: Any) -> None:
    """Fine-tune an encoder on labelled data.

    RECIPE is a shipped name, such as quickstart, or a YAML file. Flags override it.
    """
    from hf_tagger.scoring.tables import format_scores
    from hf_tagger.training import run
    from hf_tagger.training.processes import is_first_process

    metrics = run.train(recipe, **parse_assignments(changes, "--set") | given(flags))
    if is_first_process():
        split = "test" if "test" in metrics else "dev"
        layers = metrics[split].get("layers", {"": metrics[split]})
        titles = {name: f"Scores{f' of {name}' * bool(name)} on the {split} data" for name in layers}
        click.echo("\n\n".join(f"{titles[name]}\n{format_scores(own)}" for name, own in layers.items()))
