from typing import Any

import click

from hf_tagger.cli.options import data_options, given


@click.command()
@click.argument("texts")
@click.option("--rules", metavar="FILE", required=True, help="Term lists and patterns. The label ? means unknown.")
@click.option("--output", metavar="FILE", default="-", help="Its extension names the format.")
@click.option("--to", metavar="FORMAT", help="The output format, if the extension does not tell.")
@data_options(labels=False)
def mark(texts: str, **options: Any) -> None:
    """Label text by rules alone, to train on or to correct."""
    from hf_tagger.labelling import marking

    marking.mark(texts, **given(options))
