"""The `hf-tagger` command."""

from typing import Any

import click

from hf_tagger import __version__
from hf_tagger.cli.audit import audit
from hf_tagger.cli.bulk import bulk
from hf_tagger.cli.compare import compare
from hf_tagger.cli.convert import convert
from hf_tagger.cli.distill import distill
from hf_tagger.cli.evaluate import evaluate
from hf_tagger.cli.export import export
from hf_tagger.cli.inspect import inspect
from hf_tagger.cli.mark import mark
from hf_tagger.cli.predict import predict
from hf_tagger.cli.push import push
from hf_tagger.cli.recipes import recipes
from hf_tagger.cli.rules import rules
from hf_tagger.cli.score import score
from hf_tagger.cli.serve import serve
from hf_tagger.cli.suggest import suggest
from hf_tagger.cli.sweep import sweep
from hf_tagger.cli.train import train
from hf_tagger.errors import TaggerError


class _Mistake(click.ClickException):
    exit_code = 2


class _Verbs(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TaggerError as error:
            raise _Mistake(str(error)) from None
        except KeyboardInterrupt:
            ctx.exit(130)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Verbs,
    commands=[
        *(train, predict, evaluate, score, compare, inspect, convert, audit, suggest, mark),
        *(export, distill, serve, push, rules, recipes, sweep, bulk),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="hf-tagger")
def main() -> None:
    """Fine-tune Hugging Face encoders to label sequences: entities, parts of speech, chunks.

    To see it work: hf-tagger train quickstart
    """
