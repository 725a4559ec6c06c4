"""`drci worker`"""

import click

from drci.cli.loading import loading
from drci.cli.serve import shadow_option


@click.command()
@shadow_option
def worker(shadow: bool) -> None:
    """Share the work of `drci serve`, through the same database."""
    with loading():
        from drci.service import process

    process.work(shadow)
