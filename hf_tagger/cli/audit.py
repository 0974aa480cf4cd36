from typing import Any

import click

from hf_tagger.cli.options import data_options, given
from hf_tagger.cli.recipe_options import parse_assignments


@click.command()
@click.argument("data")
@click.option("--model", metavar="NAME", help="The encoder. By default roberta-base, or else XLM-R.")
@click.option("--output", metavar="FILE.jsonl", default="-", help="By default, standard output.")
@click.option("--report", metavar="FILE.html", help="Write a page of the most suspect sentences.")
@click.option("--folds", type=int, metavar="N", help="How many models are trained. [default: 4]")
@click.option("--epochs", type=float, metavar="N")
@click.option("--seed", type=int, metavar="N")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Any recipe key.")
@data_options(split=False)
def audit(data: str, changes: tuple[str, ...], **flags: Any) -> None:
    """Find probable label errors.

    Each sentence of DATA is judged by a model that was trained on the others. All are listed, most suspect first.
    """
    from hf_tagger.labelling import auditing

    auditing.audit(data, **parse_assignments(changes, "--set") | given(flags))
