from typing import Any

import click

from hf_tagger.cli.options import data_options, given, predictions_options, scoring_options, show


@click.command()
@click.argument("gold")
@click.argument("predicted", required=False)
@scoring_options
@predictions_options
@data_options()
def score(gold: str, predicted: str | None, as_json: bool, **options: Any) -> None:
    """Score predictions against gold labels.

    Given one file, its last two columns are the gold and the predicted tags, as for conlleval.
    """
    from hf_tagger.scoring import systems
    from hf_tagger.scoring.tables import format_scores

    show(systems.score(gold, predicted, **given(options)), as_json, format_scores)
