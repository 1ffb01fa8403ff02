import sys
from pathlib import Path

import click

_STEPS = (("plan",), ("apply", "--yes"), ("probe",), ("apply", "--yes"))


@click.command("demo", epilog="Example: hermes-ops demo --keep")
@click.option("--keep", is_flag=True, help="Leave the fleet up, to play with.")
@click.option(
    "--stop", type=click.Path(path_type=Path), metavar="FOLDER", help="End a fleet that --keep left up."
)
def command(keep: bool, stop: Path | None) -> None:
    """Wire up two real Hermes on this machine, with no key.

    The first run installs Hermes into a cache of its own. Your own Hermes is never touched.
    """
    import signal
    import subprocess

    from hermes_ops.demo import fleet as demo
    from hermes_ops.model.errors import HostError
    from hermes_ops.report.style import paint

    if stop:
        if not demo.DemoFleet(stop).is_one:
            raise click.BadParameter("not a demo fleet's folder.", param_hint="--stop")
        demo.DemoFleet(stop).stop()
        return
    try:
        if not demo.is_installed():
            click.echo(f"Installing Hermes {demo.RELEASE} into {demo.cache()}. This happens once.")
            demo.install()
    except HostError as error:
        raise click.ClickException(f"{error.check.detail} {error.check.fix}") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    fleet, kept = demo.DemoFleet(), False
    try:
        env = fleet.start()
        for step in _STEPS:
            click.echo("\n" + paint(f"$ hermes-ops {' '.join(step)}", bold=True, fg="blue"))
            if subprocess.run(
                [sys.executable, "-m", "hermes_ops.cli", *step], cwd=fleet.folder, env=env
            ).returncode:
                raise click.ClickException(f"The demo's {step[0]} failed.")
        kept = keep
    finally:
        if not kept:
            fleet.stop()
    if kept:
        click.echo(f"\nThe fleet is up. Try:\n  cd {fleet.folder}\n  hermes-ops status")
        click.echo(f"  hermes-ops dm --from laptop server hello\n  hermes-ops demo --stop {fleet.folder}")
