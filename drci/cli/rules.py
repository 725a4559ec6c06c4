"""`drci rules`: list the rules, check their examples, and try one on saved logs."""

from pathlib import Path

import click

from drci.cli.logs import logs_in
from drci.config import CONFIG_PATH, load_config
from drci.diagnosis.rulebook import Role, Rule, built_in_rules, repository_rules
from drci.diagnosis.scan.hits import scan, wrong_examples
from drci.logs.redact import redact
from drci.model import UserError
from drci.report.terminal import printable
from drci_rerun import nearest


@click.command()
@click.argument("name", required=False)
@click.argument("logs", metavar="[LOG]...", nargs=-1)
@click.option("--config", type=Path, metavar="FILE", help=f"[default: {CONFIG_PATH}, if it exists]")
def rules(name: str | None, logs: tuple[str, ...], config: Path | None) -> None:
    """List the rules, show the rule NAME, or print the lines of each LOG that it matches.

    LOG is a log, a gzip, a zip, a folder, or - for standard input.
    Exits with 1 when an example of the repository's rules is wrong, or when no line matches.
    """
    path = config or Path(CONFIG_PATH)
    own = repository_rules(load_config(path).rules) if config or path.exists() else []
    listed = [*own, *(rule for rule in built_in_rules() if rule.role >= Role.EXIT)]
    if name is None:
        width = max(len(rule.name) for rule in listed)
        _print([f"{r.name:{width}}  {r.category:18}  {r.title.say('en')}" for r in listed])
    elif not logs:
        _print(_description(_named(name, listed)))
    else:
        matches = [line for log in logs for line in _matches(_named(name, listed), log, own)]
        _print(matches or [f"{name} matches no line"])
        if not matches:
            raise click.exceptions.Exit(1)
    if problems := [problem for rule in own for problem in wrong_examples(rule, own)]:
        _print([f"drci: {problem}" for problem in problems], err=True)
        raise click.exceptions.Exit(1)


def _named(name: str, listed: list[Rule]) -> Rule:
    if rule := next((rule for rule in listed if rule.name == name), None):
        return rule
    if Path(name).is_file():
        raise UserError(f"{name} is a file; name a rule before it, or use `drci triage {name}`")
    meant = nearest(name, [rule.name for rule in listed], likeness=0.6)
    hint = f"did you mean {meant!r}?" if meant else "`drci rules` lists them"
    raise UserError(f"no rule is named {name!r}; {hint}")


def _description(rule: Rule) -> list[str]:
    return [
        f"{rule.name} ({rule.category}): {rule.title.en}",
        *(f"  {text.en}" for text in (rule.explanation, rule.advice) if text.en),
        *(f"  pattern: {pattern}" for pattern in rule.patterns),
        *(f"  example: {example!r}" for example in rule.matches),
    ]


def _matches(rule: Rule, path: str, own: list[Rule]) -> list[str]:
    if not rule.patterns:
        raise UserError(f"{rule.name} has no pattern to try; `drci triage` shows when it applies")
    return [
        redact(f"{name}:{hit.number}: {hit.line.text}")
        for name, log in logs_in(path)
        for hit in scan(log, own).hits
        if hit.rule is rule
    ]


def _print(lines: list[str], err: bool = False) -> None:
    click.echo("\n".join(map(printable, lines)), err=err)
