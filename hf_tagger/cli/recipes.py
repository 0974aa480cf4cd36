from pathlib import Path

import click

from hf_tagger.errors import TaggerError


@click.command()
@click.argument("name", required=False)
@click.option("--output", metavar="FILE.yaml", help="Copy the recipe to a new file, to edit.")
def recipes(name: str | None, output: str | None) -> None:
    """List the shipped recipes, or show or copy one."""
    from hf_tagger.corpus.files import open_text_output
    from hf_tagger.training.shipped import recipe_text, shipped_recipes

    if name is None:
        if output:
            raise TaggerError("Name the recipe to copy.")
        for shipped in shipped_recipes():
            click.echo(f"{shipped:16}{recipe_text(shipped).splitlines()[0].removeprefix('# ')}")
        return
    text = recipe_text(name)
    if output and Path(output).exists():
        raise TaggerError(f"{output} already exists. Choose another --output.")
    with open_text_output(output or "-") as stream:
        stream.write(text)
