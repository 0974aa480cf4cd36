from typing import Any

import click

from hf_tagger.cli.options import data_options, given, json_option, mode_option, predictions_options, show


@click.command()
@click.argument("gold")
@click.argument("a")
@click.argument("b")
@json_option
@mode_option
@predictions_options
@data_options()
def compare(gold: str, a: str, b: str, as_json: bool, **options: Any) -> None:
    """Test whether one system really beats another.

    A and B are two systems' predictions for the sentences of GOLD.
    """
    from hf_tagger.scoring import systems
    from hf_tagger.scoring.comparison import format_comparison

    show(systems.compare(gold, a, b, **given(options)), as_json, format_comparison)
