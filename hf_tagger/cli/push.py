import click

from hf_tagger.cli.options import visibility_option


@click.command()
@click.argument("model")
@click.argument("repo")
@visibility_option
def push(model: str, repo: str, private: bool | None) -> None:
    """Upload a model or an export to the Hub, in one commit.

    MODEL is a folder, and REPO is like user/name. Only the model and its card go up. Log in with `hf auth login`,
    or set HF_TOKEN.
    """
    from hf_tagger.publishing import hub

    click.echo(hub.push(model, repo, private=private))
