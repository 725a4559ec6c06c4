"""`drci triage`: diagnose saved logs."""

import atexit
import gc
import sys
from pathlib import Path

import click

from drci.cli.logs import STDIN, logs_in
from drci.diagnosis.cause.baseline import Baseline, baseline_of
from drci.diagnosis.rulebook import Rule, repository_rules
from drci.diagnosis.sources.files import Reader
from drci.logs.redact import redact
from drci.model import Diagnosis, UserError
from drci.report.triage import diagnoses_markdown, diagnosis_json, diagnosis_text, printable


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    show_default=True,
)
@click.option(
    "--baseline",
    metavar="LOG",
    help="A log, a zip or a folder of the same job when it passed. Its lines count for less.",
)
@click.option(
    "--config",
    type=Path,
    metavar="FILE",
    help="A drci.toml with rules and languages. None is read unless it is named.",
)
def triage(paths: tuple[str, ...], output: str, baseline: str | None, config: Path | None) -> None:
    """Find the root causes in logs or JUnit files, offline.

    PATH is a log, a JUnit report, a gzip, a zip, a folder, or - for standard input.
    Exits with 0 when every input was read, whatever it says, and otherwise with 2.
    """
    # A large log makes many small objects and few cycles, so collecting often is a waste,
    # and so is collecting at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    rules, languages = _configured(config)
    reader = Reader(rules, _baseline(baseline, rules))
    diagnoses = []
    for path in paths:
        source = STDIN if path == "-" and output != "json" else redact(path)
        diagnosis, error = _read(reader, path)
        if error:
            click.echo(f"drci: {printable(error)}", err=True)
        else:
            diagnoses.append((source, diagnosis))
        if output == "json":
            click.echo(diagnosis_json(source, diagnosis, error))
        elif output == "text" and not error:
            click.echo(
                "\n" * (len(diagnoses) > 1) + diagnosis_text(source, diagnosis, languages[0])
            )
    if output == "markdown" and diagnoses:
        click.echo(diagnoses_markdown(diagnoses, languages))
    if len(diagnoses) < len(paths):
        raise click.exceptions.Exit(2)


def _configured(path: Path | None) -> tuple[list[Rule], tuple[str, ...]]:
    if path is None:
        return [], ("en",)
    # pydantic takes longer to import than a log takes to diagnose.
    from drci.config import load_config

    config = load_config(path)
    return repository_rules(config.rules), config.languages


def _baseline(path: str | None, rules: list[Rule]) -> Baseline:
    logs = () if path is None else logs_in(path)
    return baseline_of((log for _, log in logs), rules)


def _read(reader: Reader, path: str) -> tuple[Diagnosis, str | None]:
    try:
        if path == "-":
            return reader.stream(sys.stdin.buffer, STDIN), None
        return reader.path(Path(path)), None
    except UserError as error:
        return Diagnosis(), redact(str(error))
