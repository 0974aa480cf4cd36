from typing import Any

import click

from hf_tagger.cli.options import data_options, given, json_option, model_argument, rules_option, show


@click.command()
@model_argument
@click.argument("output")
@click.option("--int8", is_flag=True, help="A quarter of the size, and faster.")
@click.option("--data", metavar="DATA", help="Labelled or plain text like the model's own, to check the export on.")
@click.option("--max-loss", type=click.FloatRange(0), metavar="POINTS", help="The F1 that may be lost. [default: 1]")
@click.option("--overwrite", is_flag=True, help="Replace an export that is already in that folder.")
@rules_option
@json_option
@data_options()
def export(model: str, output: str, as_json: bool, **options: Any) -> None:
    """Write an ONNX model that tags without torch.

    The folder OUTPUT appears only if the export gives MODEL's results.
    """
    from hf_tagger.inference.exporting.checking import format_check
    from hf_tagger.inference.exporting.export import export

    show(export(model, output, **given(options)), as_json, format_check)
