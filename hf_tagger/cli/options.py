"""Options that several verbs share, and how a result is printed."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from hf_tagger.corpus.options import REPAIRS, TASKS
from hf_tagger.modeling.location import model_name

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def data_options(scheme_flag: str = "--scheme", split: bool = True, labels: bool = True) -> Decorator:
    """The options that override what is worked out from the data. They arrive named as in `ReadOptions`."""
    options = [
        click.option("--format", metavar="NAME", help="columns, conllu, json, csv, xlsx, brat, webanno, docbin, ..."),
        click.option("--word-column", metavar="NAME", help="The column or field of the words, by name or number."),
        click.option("--encoding", metavar="NAME", help="The text encoding, if not UTF-8."),
    ]
    if split:
        options.append(click.option("--split", metavar="NAME", help="Which split of a folder or data set to read."))
    if labels:
        options += [
            click.option("--column", metavar="NAME", help="The column or field of the labels, by name or number."),
            click.option(scheme_flag, "scheme", metavar="NAME", help="The data's scheme, such as BIO or BIOES."),
            click.option("--task", type=click.Choice(TASKS), help="Whether labels mark spans or single words."),
            click.option("--labels", metavar="A,B,...", help="The names of numeric labels, in order."),
            click.option("--types", metavar="A,B,...", help="The only types that the data is complete for."),
            click.option("--unknown", metavar="LABEL", help="A label that means unknown. Among span tags, ? does."),
            click.option("--repair", type=click.Choice(REPAIRS), help="What to do with invalid tag sequences."),
        ]
    return together(*options)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
rules_option = click.option("--rules", metavar="FILE", help="Regular expressions and phrase lists, in YAML.")
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.0, metavar="P", help="Leave out spans with a lower score."
)
layer_option = click.option("--layer", metavar="NAME", help="One task, of a model that has several.")
visibility_option = click.option(
    "--private/--public", default=None, help="A new repo is private by default. --private refuses a public one."
)
mode_option = click.option(
    "--mode",
    type=click.Choice(["conlleval", "strict"]),
    default="conlleval",
    show_default=True,
    help="strict counts only spans that are valid in the scheme.",
)
predictions_options = together(
    click.option("--predicted-column", metavar="NAME", help="As --column, for the predictions."),
    click.option("--unscored", metavar="A,B,...", help="Labels that count on neither side, such as V among roles."),
)
scoring_options = together(
    json_option,
    mode_option,
    click.option("--train", metavar="DATA", help="The training data, for recall on spans unseen in it."),
    click.option("--report", metavar="FILE.html", help="Write a page with the scores and every mistake."),
)
output_options = together(
    click.option("--to", metavar="FORMAT", help="The output format, if the extension does not tell."),
    click.option(
        "--scheme", "output_scheme", metavar="NAME", default="BIO", help="The scheme to write. [default: BIO]"
    ),
)


def model_argument(command: Callable[..., Any]) -> Callable[..., Any]:
    """MODEL and its --revision, which arrive as one name."""

    @click.argument("model")
    @click.option("--revision", metavar="NAME", help="For a Hub id: a branch, a tag or a commit. So is ID@NAME.")
    @wraps(command)
    def with_revision(model: str, revision: str | None, **options: Any) -> Any:
        return command(model_name(model, revision), **options)

    return with_revision


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def show(result: dict[str, Any], as_json: bool, as_text: Callable[[dict[str, Any]], str]) -> None:
    click.echo(json.dumps(result, indent=2) if as_json else as_text(result))
