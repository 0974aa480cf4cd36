from typing import Any

import click

from hf_tagger.cli.options import data_options, given, layer_option, model_argument


@click.command()
@model_argument
@click.argument("unlabelled")
@click.option(
    "--output", metavar="FILE", default="-", help=".json for Label Studio; .jsonl, or by default, for doccano."
)
@click.option("--to", metavar="FORMAT", help="The output format, such as label-studio or doccano.")
@click.option("--count", type=int, metavar="N", help="How many texts. [default: 100]")
@click.option("--exclude", multiple=True, metavar="DATA", help="Texts that are already labelled. May be repeated.")
@layer_option
@data_options(labels=False)
def suggest(model: str, unlabelled: str, **options: Any) -> None:
    """Pick the texts most worth labelling next.

    They are those that MODEL is unsure of, and unlike each other. Its spans are written with them, to be corrected.
    """
    from hf_tagger.labelling import suggesting

    suggesting.suggest(model, unlabelled, **given(options))
