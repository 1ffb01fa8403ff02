import os
from pathlib import Path

import click


@click.command("init", epilog="Example: hermes-ops init -o fleet/inventory.yml")
@click.option("-o", "--output", type=click.Path(path_type=Path), default="inventory.yml", show_default=True)
def command(output: Path) -> None:
    """Write a starter inventory, with :8642 closed."""
    from hermes_ops.cli import writing
    from hermes_ops.shipped import INVENTORIES

    output = output / "inventory.yml" if output.is_dir() else output
    writing.require_absent(output)
    # Hidden, or a folder given to -i would have it read as an inventory.
    schema = output.with_name(".inventory.schema.json")
    starter = (INVENTORIES / "starter.yml").read_text().replace("my-laptop", repr(os.uname().nodename))
    files = {output: starter.replace("=inventory.schema.json", f"={schema.name}")}
    writing.write(
        files if schema.exists() else {**files, schema: (INVENTORIES / "inventory.schema.json").read_text()}
    )
    click.echo(f"Wrote {output}. Fill in your server, then run:\n  hermes-ops plan -i {output}")
