from typing import Any

import click

from hf_tagger.cli.options import given


@click.command()
@click.argument("model")
@click.argument("source", metavar="INPUT")
@click.argument("output")
@click.option("--address", metavar="HOST:PORT", help="The Ray cluster, or auto. By default one is started on loopback.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="By default one a GPU, or else one a core.")
@click.option("--resume", is_flag=True, help="Keep the shards that are already tagged.")
@click.option("--word-column", metavar="NAME", help="The field that holds the text or the words.")
def bulk(model: str, source: str, output: str, **options: Any) -> None:
    """Tag a folder of shards on many machines, with Ray.

    INPUT is a folder of JSON Lines or Parquet files. The folder OUTPUT gets one JSON Lines file for each.
    """
    from hf_tagger.inference.bulk import tag_shards

    tag_shards(model, source, output, **given(options))
