"""`drci triage`: diagnose saved logs."""

import atexit
import gc
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import digits
from typing import TYPE_CHECKING

import click

from drci.cli.logs import STDIN, logs_in
from drci.diagnosis.cause.baseline import Baseline, baseline_of
from drci.diagnosis.rulebook import Rule, repository_rules
from drci.diagnosis.sources.files import Reader, dumps_in
from drci.logs.redact import redact
from drci.model import Diagnosis, UserError
from drci.report import reasoning
from drci.report.terminal import printable
from drci.report.triage import diagnoses_markdown, diagnosis_document, diagnosis_text

if TYPE_CHECKING:
    from drci.report.against import AgainstBase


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
@click.option("--failed", is_flag=True, help="Read each log as that of a job known to have failed.")
@click.option(
    "--against",
    metavar="BASE_LOG",
    help="The same job's log on the base. Says of each failure whether the base has it too.",
)
@click.option(
    "--explain", is_flag=True, help="Say why each line was chosen, and which errors were set aside."
)
@click.option(
    "--config",
    type=Path,
    metavar="FILE",
    help="A drci.toml with rules and languages. None is read unless it is named.",
)
def triage(
    paths: tuple[str, ...],
    output: str,
    baseline: str | None,
    failed: bool,
    against: str | None,
    explain: bool,
    config: Path | None,
) -> None:
    """Find the root causes in logs, JUnit files or Flight Recorder dumps, offline.

    PATH is a log, a JUnit report, a dump, a gzip, a zip, a folder, or - for standard input.
    Exits with 0 when every input was read, whatever it says, and otherwise with 2.
    """
    # A large log makes many small objects and few cycles, so collecting often is a waste,
    # and so is collecting at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    rules, languages = _configured(config)
    reader = Reader(rules, _baseline(baseline, rules), failed, one_job=against is not None)
    base = None if against is None else _base(reader, against, paths)
    diagnoses, appendices = [], []
    inputs = _inputs(paths)
    for path, dumps in inputs:
        source = STDIN if path == "-" and output != "json" else redact(path)
        diagnosis, error = _read(reader, path, dumps)
        comparison = _compared(diagnosis, base) if base and not error else None
        _complain([error] if error else diagnosis.refused)
        if not error:
            diagnoses.append((source, diagnosis))
        if output == "json":
            document = diagnosis_document(source, diagnosis, error)
            document = reasoning.added_to(document, diagnosis) if explain else document
            click.echo(json.dumps(comparison.added_to(document) if comparison else document))
        elif output == "text" and not error:
            parts = [
                (reasoning.as_text if explain else diagnosis_text)(source, diagnosis, languages[0])
            ]
            parts += [comparison.text(languages[0])] if comparison and diagnosis.failures else []
            click.echo("\n" * (len(diagnoses) > 1) + "\n\n".join(parts))
        elif output == "markdown" and not error:
            if comparison and diagnosis.failures:
                appendices.append(comparison.markdown(source, languages[0]))
            if explain:
                appendices.append(reasoning.as_markdown(source, diagnosis, languages[0]))
    if output == "markdown" and diagnoses:
        parts = [diagnoses_markdown(diagnoses, languages), *filter(None, appendices)]
        click.echo("\n\n".join(parts))
    if len(diagnoses) < len(inputs):
        raise click.exceptions.Exit(2)


def _inputs(paths: Sequence[str]) -> list[tuple[str, list[Path]]]:
    """The paths that a shell makes of `trace_*` are one job's, with any log that is named too."""
    files = [Path(path) for path in paths]
    if dumps := dumps_in(files):
        return [(f"{str(dumps[0]).rstrip(digits)}*" if dumps[1:] else paths[0], files)]
    return [(path, []) for path in paths]


def _complain(problems: Sequence[str]) -> None:
    for problem in problems:
        click.echo(f"drci: {printable(problem)}", err=True)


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


def _base(reader: Reader, path: str, paths: tuple[str, ...]) -> Diagnosis:
    if path == "-" and "-" in paths:
        raise UserError(
            "standard input can hold only one of the two logs; save the other to a file"
        )
    diagnosis, error = _read(reader, path)
    if error:
        raise UserError(error)
    if reader.failed and path != "-" and all(failure.vague for failure in diagnosis.failures):
        # Nothing but the option may say that the base failed.
        return _read(replace(reader, failed=False), path)[0]
    return diagnosis


def _compared(head: Diagnosis, base: Diagnosis) -> "AgainstBase":
    # The verdict table and the templates are slow to import.
    from drci.report.against import AgainstBase
    from drci.verdict.offline import against

    return AgainstBase(head, against(head, base))


def _read(reader: Reader, path: str, dumps: Sequence[Path] = ()) -> tuple[Diagnosis, str | None]:
    try:
        if dumps:
            return reader.dumps(dumps), None
        if path == "-":
            return reader.stream(sys.stdin.buffer, STDIN), None
        return reader.path(Path(path)), None
    except UserError as error:
        return Diagnosis(), redact(str(error))
