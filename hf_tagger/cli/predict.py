import sys
from pathlib import Path
from typing import Any

import click

from hf_tagger.cli.options import (
    data_options,
    given,
    layer_option,
    model_argument,
    output_options,
    rules_option,
    threshold_option,
)
from hf_tagger.errors import TaggerError


@click.command()
@model_argument
@click.argument("source", metavar="[INPUT]", required=False)
@click.option("--text", "texts", multiple=True, help="A text to tag. May be repeated.")
@click.option(
    "--output",
    metavar="FILE",
    default="-",
    help="Its extension names the format. By default, JSON Lines on standard output.",
)
@rules_option
@layer_option
@threshold_option
@click.option("--nbest", type=click.IntRange(0, 100), default=0, metavar="N", help="Add the N best labellings.")
@output_options
@data_options(labels=False)
def predict(
    model: str,
    source: str | None,
    texts: tuple[str, ...],
    output: str,
    rules: str | None,
    layer: str | None,
    threshold: float,
    nbest: int,
    to: str | None,
    output_scheme: str,
    **options: Any,
) -> None:
    """Tag text with a model.

    MODEL is a folder or a Hub id. INPUT is data in any format, or plain text with one text a line. Without it, standard
    input is read.
    """
    if texts and source:
        raise TaggerError("Give INPUT or --text, not both.")
    if source and Path(output).is_file() and Path(source).exists() and Path(output).samefile(source):
        raise TaggerError(f"{output} is the input, and would be lost. Choose another --output.")
    if not texts and not source and sys.stdin.isatty():
        raise TaggerError("There is nothing to tag. Give a file, use --text, or pipe text in.")

    from tqdm import tqdm

    from hf_tagger.corpus.options import ReadOptions
    from hf_tagger.corpus.reader import CorpusReader
    from hf_tagger.corpus.writing import Writer
    from hf_tagger.inference.loading import pipeline

    writer = Writer(output, to, output_scheme)
    reader = CorpusReader(list(texts) or source or "-", ReadOptions(**given(options), labelled=False), "test")
    tagger = pipeline(model, rules=rules, layer=layer, threshold=threshold)
    # A bar would be drawn into the results if both went to one terminal.
    hidden = True if output == "-" and sys.stdout.isatty() else None
    tagged = tqdm(tagger.predict(reader, nbest), "Tagging", leave=False, unit=" texts", disable=hidden, delay=2)
    writer.write(tagged, tagger.settings.scheme, tagger.settings.column)
    if not texts:
        reader.report()
    writer.notes.show()
