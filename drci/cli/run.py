"""`drci run`: runs cells and triages them."""

import os
import re
import secrets
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

from drci.matrix.cells import select
from drci.matrix.executors import EXECUTORS
from drci.matrix.order import Order, finished_job
from drci.matrix.project import Project, find_project
from drci.matrix.supervised import Supervised
from drci.model import Cell, Job, Provider, Status, UserError
from drci.report.comment import render_jobs
from drci.report.run import as_reported, cell_line, list_json, run_json, run_text

SUPERVISED = {name: kind for name, kind in EXECUTORS.items() if issubclass(kind, Supervised)}


@click.command()
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    show_default=True,
    help="How to print the summary.",
)
@click.option("--list", "only_list", is_flag=True, help="Print the cells and run nothing.")
@click.option(
    "--executor",
    "executor_name",
    type=click.Choice(list(SUPERVISED)),
    default="local",
    show_default=True,
    help="Where the cells run.",
)
@click.option(
    "--logs",
    "logs_parent",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where each run makes its folder of logs.  [default: .drci/runs]",
)
def run(
    words: tuple[str, ...],
    output_format: str,
    only_list: bool,
    executor_name: str,
    logs_parent: Path | None,
) -> None:
    """Run the test matrix and triage it.

    The suites are those of .github/drci.toml, else the built-in kernel suites. A WORD is a suite,
    a tag, a level (L0, L1) or axis=value. Exits with 0 only if every cell ran and passed.
    """
    project = find_project(Path.cwd())
    cells = select(project.suites, words)
    if only_list:
        names = "\n".join(cell.name for cell in cells)
        click.echo(list_json(cells) if output_format == "json" else names)
        return
    project.check_runnable()
    executor = SUPERVISED[executor_name].for_user()
    orders = [Order(secrets.token_hex(6), cell, project.suites[cell.suite]) for cell in cells]
    folder = _new_folder(logs_parent or Path(os.path.relpath(project.root / ".drci/runs")))
    logs = {order.id: folder / _log_name(n, order.cell) for n, order in enumerate(orders, 1)}
    jobs = _run_all(project, executor, orders, logs)
    if output_format == "json":
        click.echo(run_json(jobs, logs))
    elif output_format == "markdown":
        click.echo(render_jobs(jobs, project.config.languages))
    else:
        click.echo(run_text(jobs, logs, project.config.languages[0]))
    raise SystemExit(0 if all(job.status is Status.PASSED for job in jobs) else 1)


def _run_all(
    project: Project, executor: Supervised, orders: Sequence[Order], logs: dict[str, Path]
) -> list[Job]:
    def run_one(order: Order) -> Job:
        job = Job(order.id, order.cell.name, Provider.CELL, Status.RUNNING, cell=order.cell)
        try:
            outcome = executor.run(order, project.root, logs[order.id], stop.is_set)
        except OSError as error:
            raise _cannot_keep_logs(logs[order.id].parent, error) from None
        return as_reported(finished_job(job, outcome, logs[order.id], project.config.rules))

    with _stop_on_signals() as stop, ThreadPoolExecutor(len(orders)) as pool:
        try:
            futures = {pool.submit(run_one, order): order for order in orders}
            _show_progress(futures, logs, stop)
        finally:
            stop.set()
    return [future.result() for future in futures]


def _show_progress(
    futures: dict[Future[Job], Order], logs: dict[str, Path], stop: threading.Event
) -> None:
    """On standard error, until every cell is over. A cell has started once it has a log."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    live = console.is_interactive
    with Progress(*columns, console=console, transient=True, disable=not live) as progress:
        total = progress.add_task(f"{len(futures)} to go")
        pending = dict(futures)
        started: dict[str, TaskID] = {}
        while pending:
            wait(pending, timeout=0.2, return_when="FIRST_COMPLETED")
            for future, order in list(pending.items()):
                if future.done():
                    del pending[future]
                    count = f"[{len(futures) - len(pending)}/{len(futures)}]"
                    console.print(f"{count} {cell_line(future.result())}")
                    progress.update(total, description=f"{len(pending)} to go")
                    if order.id in started:
                        progress.remove_task(started[order.id])
                elif order.id not in started and logs[order.id].exists() and not stop.is_set():
                    started[order.id] = progress.add_task(order.cell.name)
                    if not live:
                        console.print(f"started {order.cell.name}")


@contextmanager
def _stop_on_signals() -> Iterator[threading.Event]:
    """The first signal cancels the cells and lets the summary print; a second one ends us."""
    stop = threading.Event()

    def cancel(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = {number: signal.signal(number, cancel) for number in (signal.SIGINT, signal.SIGTERM)}
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, cancel)
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _new_folder(parent: Path) -> Path:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        name = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=parent)).name
        (parent / name / ".gitignore").write_text("*\n")
    except OSError as error:
        raise _cannot_keep_logs(parent, error) from None
    return parent / name


def _cannot_keep_logs(folder: Path, error: OSError) -> UserError:
    remedy = "choose another folder with --logs"
    return UserError(f"cannot keep logs in {folder}: {error.strerror}; {remedy}")


def _log_name(number: int, cell: Cell) -> str:
    words = re.sub(r"[^A-Za-z0-9_.=-]+", "-", cell.name)
    return f"{number:02}-{words[:150]}.log"
