"""Comments become typed commands."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from drci_rerun.prose import spoken_lines

MAX_COMMANDS = 10
USAGE = {
    "run": "/drci run [WORD...]",
    "rerun": "/drci rerun [failed|flaky|all|JOB]",
    "cancel": "/drci cancel",
    "refresh": "/drci refresh",
    "mute": "/drci mute [me]",
    "unmute": "/drci unmute [me]",
    "help": "/drci help",
    "approve": "/drci approve SHA",
    "known": "/drci known FINDING #ISSUE",
    "compare": "/drci compare FINDING",
    "bisect": "/drci bisect FINDING",
}
FINDING = r"[0-9a-z][0-9a-z-]{0,39}"


class Scope(StrEnum):
    FAILED = auto()
    FLAKY = auto()
    ALL = auto()


@dataclass(frozen=True)
class Run:
    words: tuple[str, ...] = ()
    """As typed. The caller selects suites with them."""


@dataclass(frozen=True)
class Rerun:
    scope: Scope = Scope.FAILED


@dataclass(frozen=True)
class RerunJob:
    name: str
    """As typed. It may also be a misspelled scope: only the caller knows the job names."""


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class Refresh:
    pass


@dataclass(frozen=True)
class Help:
    pass


@dataclass(frozen=True)
class Mute:
    me: bool = False
    """On all of the asker's pull requests, instead of on this one."""


@dataclass(frozen=True)
class Unmute:
    me: bool = False


@dataclass(frozen=True)
class Approve:
    sha: str
    """7 to 40 lower-case hex digits."""


@dataclass(frozen=True)
class Known:
    finding: str
    """Its id, or the name of its job, in lower case."""
    issue: int


@dataclass(frozen=True)
class Compare:
    finding: str


@dataclass(frozen=True)
class Bisect:
    finding: str
    """As for `Known`."""


@dataclass(frozen=True)
class Misspelled:
    word: str
    """A stranger's text."""
    nearest: str


@dataclass(frozen=True)
class BadArguments:
    usage: str
    given: str
    """A stranger's text; empty when the arguments are missing."""


Command = (
    Run
    | Rerun
    | RerunJob
    | Cancel
    | Refresh
    | Help
    | Mute
    | Unmute
    | Approve
    | Known
    | Compare
    | Bisect
)
Mistake = Misspelled | BadArguments


def parse(body: str, alias: str = "te-ci") -> tuple[Command | Mistake, ...]:
    """The distinct commands of a comment, in order. Each one starts a line."""
    if "/" not in body:
        return ()
    found = (_parse_line(line.split(), alias) for line in spoken_lines(body))
    return tuple(dict.fromkeys(filter(None, found)))[:MAX_COMMANDS]


def nearest(word: str, choices: Iterable[str], likeness: float = 0.0) -> str | None:
    """The choice that is most like `word`, in any case, and at least as alike as `likeness`."""
    by_lower = {choice.lower(): choice for choice in sorted(choices)}
    matches = difflib.get_close_matches(word.lower()[:200], by_lower, n=1, cutoff=likeness)
    return by_lower[matches[0]] if matches else None


def _parse_line(words: list[str], alias: str) -> Command | Mistake | None:
    if not words or not re.fullmatch(r"/\w[\w.-]*", words[0]):
        return None
    lowered = [word.lower() for word in words]
    if lowered[0] == "/drci":
        return _parse_verb(words[1], words[2:]) if words[1:] else Help()
    if lowered[0] == f"/{alias.lower()}":
        return _parse_verb("run", words[1:])
    if lowered[:3] == ["/ok", "to", "test"]:
        return _parse_verb("approve", words[3:])
    # Other bots have slash commands too, so only a near miss is taken to be meant for us.
    meant = nearest(words[0], ["/drci", f"/{alias}"], likeness=0.8)
    return Misspelled(words[0], meant) if meant else None


def _parse_verb(typed: str, arguments: list[str]) -> Command | Mistake:
    verb, given = typed.lower(), " ".join(arguments)
    if verb not in USAGE:
        return Misspelled(typed, nearest(verb, USAGE) or "help")
    if verb == "run":
        return Run(tuple(re.findall(r"[^\s,，、]+", given)))
    if verb == "rerun":
        scope = given.lower() or Scope.FAILED
        return Rerun(Scope(scope)) if scope in tuple(Scope) else RerunJob(_unquoted(given))
    return _parse_fixed(verb, given.lower().split()) or BadArguments(USAGE[verb], given)


def _parse_fixed(verb: str, arguments: list[str]) -> Command | None:
    match [verb, *arguments]:
        case ["help", *_]:
            return Help()
        case ["cancel"]:
            return Cancel()
        case ["refresh"]:
            return Refresh()
        case ["mute"] | ["mute", "me"]:
            return Mute(me=bool(arguments))
        case ["unmute"] | ["unmute", "me"]:
            return Unmute(me=bool(arguments))
        case ["approve", sha] if re.fullmatch(r"[0-9a-f]{7,40}", sha):
            return Approve(sha)
        case ["compare", finding] if re.fullmatch(FINDING, finding):
            return Compare(finding)
        case ["bisect", *words] if words:
            return Bisect(_unquoted(" ".join(words)))
        case ["known", *words, issue] if words:
            number = re.fullmatch(r"#?([1-9][0-9]{0,8})", issue)
            return Known(_unquoted(" ".join(words)), int(number[1])) if number else None
    return None


def _unquoted(name: str) -> str:
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'" else name
