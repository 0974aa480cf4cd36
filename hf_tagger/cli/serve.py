from functools import partial
from typing import Any

import click

from hf_tagger.cli.options import layer_option, model_argument, rules_option, threshold_option
from hf_tagger.errors import missing_extra


@click.command()
@model_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 is any. [default: 8000]")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Any but loopback needs a token.")
@click.option("--token", envvar="HF_TAGGER_TOKEN", help="What clients must send. Better set as HF_TAGGER_TOKEN.")
@click.option("--max-body", type=click.IntRange(1), default=1_000_000, metavar="BYTES", help="[default: 1000000]")
@click.option("--max-queue", type=click.IntRange(1), default=256, metavar="N", help="Waiting requests. [default: 256]")
@rules_option
@layer_option
@threshold_option
def serve(
    model: str, rules: str | None, layer: str | None, threshold: float, token: str | None, **options: Any
) -> None:
    """Tag over HTTP, with Hugging Face's request shape.

    MODEL is a folder or a Hub id. The address also has a page to try it on.
    """
    from hf_tagger.inference.loading import pipeline

    try:
        from hf_tagger.inference.serving import server
    except ImportError:
        raise missing_extra("serve needs FastAPI and uvicorn", "serve") from None

    server.serve(
        partial(pipeline, model, rules=rules, layer=layer, threshold=threshold),
        token=(token or "").strip() or None,
        **options,
    )
