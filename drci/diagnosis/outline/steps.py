"""A log's structure: its steps, which of them failed, and the commands in each."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from drci.diagnosis.marks import Mark
from drci.diagnosis.rulebook import Role
from drci.diagnosis.scan.hits import Hit
from drci.logs.log import Log

MAX_SCRIPT_LINES = 500


@dataclass(eq=False)
class Span:
    """A step, or the output of one command."""

    first: int
    last: int
    title: str = ""
    hits: list[Hit] = field(default_factory=list)

    @property
    def errors(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.rule.role >= Role.EXIT]

    @property
    def script_ends(self) -> int:
        """The last line of the script that Actions prints before a step's output, else 0."""
        start = self.hits[:2]
        listed = [hit.mark for hit in start] == [Mark.STEP, Mark.GROUP_END]
        return start[1].number if listed and start[0].line.text.startswith("##[group]") else 0

    @property
    def failed(self) -> bool:
        return any(hit.rule.ends_job or hit.mark is Mark.STEP_ERROR for hit in self.hits)


def without_scripts(hits: list[Hit]) -> list[Hit]:
    """Actions prints each step's script and environment before it runs them."""
    kept, script_ends = [], 0
    for index, hit in enumerate(hits):
        if hit.number >= script_ends or hit.mark is Mark.STEP:
            kept.append(hit)
        if hit.mark is Mark.STEP and hit.line.text.startswith("##[group]"):
            later = (hits[i] for i in range(index + 1, len(hits)))
            close = next((h for h in later if h.mark in (Mark.GROUP_END, Mark.STEP)), hit)
            in_reach = close.mark is Mark.GROUP_END and close.number < hit.number + MAX_SCRIPT_LINES
            script_ends = close.number if in_reach else 0
    return kept


def steps_of(hits: list[Hit], log: Log) -> list[Span]:
    steps = [Span(1, log.length)]
    for hit in hits:
        if hit.mark is Mark.STEP:
            steps[-1].last = hit.number - 1
            title = hit.groups.get("name") or log.line(hit.number).text.removeprefix("$ ")
            steps.append(Span(hit.number, log.length, title))
        steps[-1].hits.append(hit)
    return steps


def commands_of(step: Span) -> list[Span]:
    """A step, cut wherever a shell traces a command or a test runner starts."""
    commands = [Span(step.first, step.last, step.title)]
    for hit in step.hits:
        if hit.mark is Mark.COMMAND or (hit.mark is Mark.SESSION and not hit.line.labelled):
            commands[-1].last = hit.number - 1
            title = hit.message if hit.mark is Mark.COMMAND else ""
            commands.append(Span(hit.number, step.last, title))
        commands[-1].hits.append(hit)
    return commands


def step_at(line: int, steps: list[Span]) -> Span:
    return next(step for step in reversed(steps) if step.first <= line or step is steps[0])


def running_at(line: int, step: Span, log: Log) -> str:
    """The traced command, else the step's action or its script of one line, else nothing."""
    traced = (hit for hit in step.hits[::-1] if hit.mark is Mark.COMMAND and hit.number < line)
    if command := next(traced, None):
        return command.message.lstrip("+$ ")
    return step.title.removeprefix("Run ") if len(script_of(step, log)) <= 1 else ""


def script_of(step: Span, log: Log) -> list[str]:
    """The lines that Actions was given to run. An action has none."""
    listed = [line.text for line in log.lines(step.first + 1, step.script_ends)]
    return listed[: next((n for n, text in enumerate(listed) if text.startswith("shell: ")), 0)]


def step_name(line: int, step: Span, log: Log) -> str | None:
    return next(filter(None, _names(line, step, log)), None)


def _names(line: int, step: Span, log: Log) -> Iterator[str | None]:
    if (listed := log.line(line).step) != "UNKNOWN STEP":
        yield listed
    yield step.title
    stages = (hit for hit in reversed(step.hits) if hit.mark is Mark.STAGE)
    yield from (stage.groups["name"] for stage in stages if stage.number <= line)
