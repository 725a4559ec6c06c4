"""`drci report`"""

import os
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click

from drci.model import UserError
from drci.report.terminal import printable
from drci.sending.checkout import with_checkout
from drci.sending.ci_variables import result_in
from drci.sending.packing import pack
from drci.sending.post import Service
from drci.sending.result import Result
from drci.settings import SenderSettings, loaded


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--status", required=True, type=click.Choice(["passed", "failed", "running"]))
@click.option("--job", metavar="NAME", help="The same on pull requests and on the base.")
@click.option("--sha", metavar="SHA", help="The commit. For a pull request, its head.")
@click.option("--branch", metavar="NAME", help="The branch that was tested as it stands.")
@click.option("--attempt", type=click.IntRange(1, 10**6), metavar="N", help="From 1.")
@click.option("--url", metavar="LINK", help="The job's own page.")
@click.option("--repo", metavar="OWNER/REPO", help="Refuse unless the token is for this one.")
def report(paths: tuple[Path, ...], **options: Any) -> None:
    """Send a job's result and files to DRCI_URL with DRCI_TOKEN.

    A PATH is a log, a JUnit report, a rank's log, a dump, or a folder of those. What the options
    leave out comes from the CI system's variables, or else from the git checkout.
    """
    service, result = _service(), _result({k: v for k, v in options.items() if v is not None})
    with TemporaryFile() as files:
        packed = pack(paths, files)
        refused, unused = service.send(replace(result, is_partial=bool(packed.left_out)), files)
    for name in unused:
        click.echo(printable(f"drci: {name} is no log, JUnit report or dump"), err=True)
    said = f"{result.job} is reported as {result.status} on {result.sha[:7]}"
    if problems := [*packed.missing, *packed.left_out, *refused]:
        raise UserError(printable(f"{said}, but {'; '.join(problems)}"))
    click.echo(printable(said))


def _service() -> Service:
    settings = loaded(SenderSettings)
    token = settings.token.get_secret_value().strip() if settings.token else ""
    if not settings.url:
        raise UserError("DRCI_URL is not set; set it to the address of drci's service")
    if not re.fullmatch(r"[!-~]+", token):
        problem = "is not a token" if token else "is not set"
        raise UserError(f"DRCI_TOKEN {problem}; whoever runs drci makes one with `drci token`")
    return Service(settings.url, token, settings.time_scale)


def _result(given: dict[str, Any]) -> Result:
    told = result_in(os.environ)
    if not told.sha.startswith(given.get("sha", "").lower()):
        told = replace(told, branch="")
    if "attempt" in given and not told.url:
        told = replace(told, execution="")
    is_alone = not (told.url or "branch" in given)
    result = with_checkout(replace(told, **given), takes_branch=is_alone)
    if not result.job.strip():
        raise UserError("nothing here names the job; give --job")
    if not result.sha:
        raise UserError("nothing here names the commit; give --sha, or run in the checkout")
    # The tasks of a Slurm array share a script, and one's pass is not another's rerun.
    task = os.environ.get("SLURM_ARRAY_TASK_ID")
    return replace(result, job=f"{result.job} (task {task})") if task else result
