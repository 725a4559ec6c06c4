"""What one step does."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache

from drci.workflow_files import known
from drci.workflow_files.document import Table, scalars, table, text
from drci.workflow_files.expressions import split
from drci.workflow_files.shell import MAX_LENGTH, Command, Unclear, commands_in

_RESULTS = re.compile(r"\bneeds(\.[\w*-]+|\['[\w-]+'\])\.result\b|tojson\(\s*needs[.*\s]*\)", re.I)
_OWN_RUN = re.compile(r"\b(github[._]run_id|context\.runId)\b", re.I)
_JOB_LIST = re.compile(r"--json[ =]\S{0,80}jobs|/jobs\b|listJobsForWorkflowRun")
_STATUS = re.compile(r"\b(failure|cancelled|success)\(\)")
_PAPERWORK = re.compile(r"pull_request\.(title|body|labels|milestone)\b")
_FILE_TEST = re.compile(r"-[a-hkprsuwxLS]|-nt|-ot|-ef")
_JUDGING_DIFF = frozenset({"--exit-code", "--quiet", "--check"})
_UNCONDITIONAL = ("echo", "printf", "set", "exit", "false")
_SCRIPT_RUNS = re.compile(r"\b(exec|require|import|fetch|eval|glob|io)\b|dispatch", re.I)
_SCRIPT_FAILS = re.compile(r"\b(setFailed|throw|process\.exit)")
_SCRIPT_TIDIES = re.compile(r"\.(issues\.\w+|pulls\.(requestReviewers|merge|update))\(")


class Does(Enum):
    NOTHING = auto()
    """Prepares or prints."""
    CHORE = auto()
    FAIL = auto()
    """Fails whenever it runs."""
    CHECK = auto()
    """Can fail by choice, without looking at the code."""
    COLLECT = auto()
    """Can fail because of other jobs' results."""
    UNKNOWN = auto()
    """Might test the code."""


@dataclass(frozen=True)
class Setting:
    """What a step takes from its job and from the steps before it."""

    shell: str
    has_needs: bool
    has_files: bool
    condition_reads_results: bool
    env_has_results: bool
    env_has_paperwork: bool
    follows_results: bool = False


def action_of(step: Table) -> str:
    return text(step.get("uses")).partition("@")[0].lower()


def is_one_of(action: str, globs: tuple[str, ...]) -> bool:
    is_published = len(action) < 200 and not action.startswith((".", "$", "docker:"))
    return is_published and any(
        action.count("/") == glob.count("/") and fnmatchcase(action, glob) for glob in globs
    )


def mentions_results(written: str) -> bool:
    return bool(
        _RESULTS.search(written) or (_JOB_LIST.search(written) and _OWN_RUN.search(written))
    )


def reads_results(step: Table) -> bool:
    return mentions_results(_written_in(step)) or is_one_of(action_of(step), known.STATUS_ACTIONS)


def condition_reads_results(condition: str) -> bool:
    return mentions_results(condition) or bool(_STATUS.search(condition))


def mentions_paperwork(written: str) -> bool:
    return bool(_PAPERWORK.search(written))


def _written_in(step: Table) -> str:
    return "\n".join(scalars([step.get(key) for key in ("if", "env", "with", "run")]))


def deeds_of(step: Table, setting: Setting) -> set[Does]:
    deeds = _of_action(step) if "uses" in step else _of_run(step, setting)
    if failing := deeds & {Does.FAIL, Does.CHECK}:
        return deeds - failing | {_why_it_fails(step, setting, compares=Does.CHECK in deeds)}
    return deeds


def _why_it_fails(step: Table, setting: Setting, compares: bool) -> Does:
    written = _written_in(step)
    if not setting.has_needs:
        is_paperwork = setting.env_has_paperwork or mentions_paperwork(written)
        return Does.CHORE if is_paperwork else Does.UNKNOWN
    if mentions_results(written):
        return Does.COLLECT
    # Without results beside them, outputs may be measurements that this step judges.
    if re.search(r"\bneeds\.[\w-]+\.outputs", written):
        return Does.UNKNOWN
    condition = text(step.get("if"))
    runs_for_results = (
        condition_reads_results(condition) if condition else setting.condition_reads_results
    )
    collects = (
        setting.env_has_results
        or (setting.follows_results and ("steps." in written or "env." in written))
        or (runs_for_results and not compares)
    )
    return Does.COLLECT if collects else Does.UNKNOWN


def _of_action(step: Table) -> set[Does]:
    action = action_of(step)
    if action == "actions/github-script":
        return _of_javascript(text(table(step.get("with")).get("script")))
    for globs, does in (
        (known.GATE_ACTIONS, Does.COLLECT),
        (known.QUIET_ACTIONS, Does.NOTHING),
        (known.CHORE_ACTIONS, Does.CHORE),
    ):
        if is_one_of(action, globs):
            return {does}
    return {Does.UNKNOWN}


def _of_javascript(script: str) -> set[Does]:
    if len(script) > MAX_LENGTH or _SCRIPT_RUNS.search(script):
        return {Does.UNKNOWN}
    if _SCRIPT_FAILS.search(script):
        return {Does.FAIL if _SCRIPT_FAILS.match(script.removeprefix("core.")) else Does.CHECK}
    if _SCRIPT_TIDIES.search(script):
        return {Does.CHORE}
    return {Does.NOTHING if mentions_results(script) else Does.UNKNOWN}


def _of_run(step: Table, setting: Setting) -> set[Does]:
    shell = (text(step.get("shell")) or setting.shell).partition(" ")[0]
    script = "$EXPRESSION".join(split(text(step.get("run")))[::2])
    if shell not in ("", "bash", "sh") or not script.strip():
        return {Does.UNKNOWN}
    try:
        commands = commands_in(script)
    except Unclear:
        return {Does.UNKNOWN}
    deeds = {_of_command(command, setting.has_files) for command in commands}
    if Does.CHECK in deeds and all(command.program in _UNCONDITIONAL for command in commands):
        return deeds - {Does.CHECK} | {Does.FAIL}
    return deeds


def _of_command(command: Command, has_files: bool) -> Does:
    check = Does.NOTHING if command.is_asked else Does.CHECK
    if has_files and command.reads_file:
        return Does.UNKNOWN
    if _is(command, known.TEXT_COMMANDS):
        return _of_text_command(command, has_files, check)
    if command.words[:2] == ["gh", "api"]:
        return _of_request(command)
    if command.words[:2] == ["git", "diff"] and _JUDGING_DIFF & set(command.words):
        return Does.UNKNOWN
    if _is(command, known.QUIET_COMMANDS):
        return Does.NOTHING
    if _is(command, known.CHECKING_COMMANDS):
        if any(map(_FILE_TEST.fullmatch, command.words)):
            return Does.UNKNOWN
        return Does.CHECK if command.program in ("exit", "return") else check
    return Does.CHORE if _is(command, known.CHORE_COMMANDS) else Does.UNKNOWN


def _of_text_command(command: Command, has_files: bool, check: Does) -> Does:
    options = {word for word in command.words if word.startswith("-")}
    letters = "".join(option for option in options if not option.startswith("--"))
    is_jq = command.program == "jq"
    needs_no_input = is_jq and ("n" in letters or "--null-input" in options)
    if has_files and not (command.is_fed or needs_no_input):
        return Does.UNKNOWN
    judges = is_jq and ("e" in letters or "--exit-status" in options)
    return check if judges or command.program in ("grep", "awk") else Does.NOTHING


def _of_request(command: Command) -> Does:
    request = " ".join(command.words)
    if re.search(r"/(labels|comments|assignees|requested_reviewers)\b", request):
        return Does.CHORE
    return Does.NOTHING if re.search(r"/(jobs|files)\b", request) else Does.UNKNOWN


def _is(command: Command, patterns: tuple[str, ...]) -> bool:
    line = " ".join(command.words)[:500] or command.program
    return bool(_first_words(patterns).match(line))


@cache
def _first_words(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(patterns)})(?: |$)", re.I | re.S)
