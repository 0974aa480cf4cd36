"""The flags that override a recipe, which `train`, `distill` and `sweep` share."""

from collections.abc import Iterable
from typing import Any

import click

from hf_tagger.cli.options import data_options, rules_option, together
from hf_tagger.errors import TaggerError, quote

data_and_settings = together(
    click.option("--train", metavar="DATA", help="A file, a folder of splits, a URL or a Hub data set."),
    click.option("--merge", multiple=True, metavar="DATA", help="More training data, which may have other types."),
    click.option("--dev", metavar="DATA", help="Picks the best epoch. By default it is held out of the training data."),
    click.option("--test", metavar="DATA", help="Scored once, at the end."),
    click.option(
        "--epochs", type=float, metavar="N", help="By default 3: more for a small corpus, fewer for a large one."
    ),
    click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Any recipe key, such as patience=2."),
    rules_option,
    data_options(split=False),
)
recipe_options = together(
    click.argument("recipe", required=False),
    click.option("--model", metavar="NAME", help="An encoder or a tagger. By default roberta-base, or else XLM-R."),
    click.option(
        "--decoder",
        metavar="NAME",
        help="crf, softmax, semi-crf, stack-lstm or span. [default: crf, or span if spans nest]",
    ),
    data_and_settings,
)
run_options = together(
    click.option("--overwrite", is_flag=True, help="Replace a model that is already in that folder."),
    click.option("--resume", is_flag=True, help="Go on with the run in that folder."),
    click.option("--seed", type=int, metavar="N"),
)


def parse_assignments(assignments: Iterable[str], flag: str, template: str = "{}") -> dict[str, Any]:
    """Each value is YAML, once it is put into the template."""
    from hf_tagger.training.recipe_files import parse_value

    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise TaggerError(f"{flag} takes KEY=VALUE, not {quote(assignment)}.")
        if key.strip() in ("recipe", "overwrite", "resume", "push_to_hub", "private"):
            raise TaggerError(f"{quote(key)} is not a recipe's key, and has its own place on the command line.")
        if key.strip() in settings:
            raise TaggerError(f"{quote(key)} is given twice.")
        settings[key.strip()] = parse_value(template.format(value), f"{flag} {key}")
    return settings
