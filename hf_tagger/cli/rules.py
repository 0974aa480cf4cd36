import click


@click.command()
@click.argument("model")
@click.argument("file")
def rules(model: str, file: str) -> None:
    """Save rules with a model, in place of any that it has.

    MODEL is a folder that train, distill or export wrote. A FILE that holds [] removes them.
    """
    from hf_tagger.inference.rule_file import save_rules

    save_rules(model, file)
