"""From suites and the words that people type to cells."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from drci.config import Suite
from drci.model import Cell, UserError
from drci_rerun import nearest


class UnknownWordError(UserError):
    def __init__(self, word: str, valid: Sequence[str], kind: str = "suite, tag or level") -> None:
        self.word = word
        self.valid = list(valid)
        self.nearest = nearest(word, valid, likeness=0.6)
        hint = f" did you mean {self.nearest!r}?" if self.nearest else ""
        choices = ", ".join(valid) or "none"
        super().__init__(f"unknown {kind} {word!r};{hint} valid here: {choices}")


class NothingSelectedError(UserError):
    pass


def expand(name: str, suite: Suite) -> list[Cell]:
    points = itertools.product(*suite.matrix.values())
    return [Cell(name, tuple(zip(suite.matrix, point, strict=True))) for point in points]


def command_for(cell: Cell, suite: Suite) -> str:
    """The suite's command with each `{axis}` filled in. Other braces are the shell's."""
    axes = dict(cell.axes)
    return re.sub(r"(?<!\$)\{([\w.-]+)\}", lambda hole: axes.get(hole[1], hole[0]), suite.command)


def threads_for(cell: Cell, suite: Suite) -> int:
    """Each rank's share of the cell's cores, taking one rank for each GPU that it asks for."""
    return max(1, suite.cores // max(1, suite.gpus_for(cell.axes)))


def select(suites: Mapping[str, Suite], words: Sequence[str]) -> list[Cell]:
    """The cells that suite names, tags, levels and `axis=value` words pick, in config order."""
    if not suites:
        raise NothingSelectedError("no suite is configured; add one to .github/drci.toml")
    words = list(_rejoin_values(words, _settings(suites)))
    named, chosen = _choose_suites(suites, [word for word in words if "=" not in word])
    wanted = _wanted_values(chosen or suites, [word for word in words if "=" in word])
    cells = [
        cell
        for name, suite in chosen.items()
        if name in named or wanted.keys() <= {axis.lower() for axis in suite.matrix}
        for cell in expand(name, suite)
        if all(_fits(axis, value, wanted) for axis, value in cell.axes)
    ]
    if not cells:
        offer = ", ".join(f"{name} (L{suite.level})" for name, suite in suites.items())
        asked = " ".join(words) or "L0"
        raise NothingSelectedError(f"no cell matches {asked!r}; name a suite or level: {offer}")
    return cells


def _choose_suites(
    suites: Mapping[str, Suite], words: Sequence[str]
) -> tuple[set[str], dict[str, Suite]]:
    """The names that were given outright, and every suite that the words pick."""
    all_tags = sorted({tag for suite in suites.values() for tag in suite.tags})
    named: set[str] = set()
    tags: set[str] = set()
    levels: set[int] = set()
    for word in words:
        if names := _spellings(word, suites):
            named.update(names)
        elif level := re.fullmatch(r"[Ll]([0-9]{1,9})", word):
            levels.add(int(level[1]))
        elif _spellings(word, all_tags):
            tags.add(word.lower())
        else:
            all_levels = [f"L{n}" for n in sorted({suite.level for suite in suites.values()})]
            raise UnknownWordError(word, list(dict.fromkeys([*suites, *all_tags, *all_levels])))

    # In `fp8 L1`, a name that is also a tag stands for the whole family, and the level chooses.
    families = {name for name in named if levels and _spellings(name, all_tags)}
    named -= families
    tags.update(name.lower() for name in families)

    def is_picked(name: str, suite: Suite) -> bool:
        is_tagged = name in families or any(tag.lower() in tags for tag in suite.tags)
        return suite.level in (levels or {0}) and (is_tagged or not (named or tags))

    chosen = {name: one for name, one in suites.items() if name in named or is_picked(name, one)}
    return named, chosen


def _wanted_values(suites: Mapping[str, Suite], words: Sequence[str]) -> dict[str, set[str]]:
    """The accepted `axis=value` settings, by lowercase axis."""
    settings = _settings(suites)
    wanted: dict[str, set[str]] = {}
    for word in words:
        axis = word.partition("=")[0].lower()
        if not (found := _spellings(word, settings)):
            of_axis = [setting for setting in settings if setting.lower().startswith(f"{axis}=")]
            raise UnknownWordError(word, of_axis or settings, "value" if of_axis else "axis")
        wanted.setdefault(axis, set()).update(found)
    return wanted


def _fits(axis: str, value: str, wanted: Mapping[str, set[str]]) -> bool:
    return axis.lower() not in wanted or _setting(axis, value) in wanted[axis.lower()]


def _setting(axis: str, value: str) -> str:
    return " ".join(f"{axis}={value}".split())


def _settings(suites: Mapping[str, Suite]) -> list[str]:
    axes = [axis for suite in suites.values() for axis in suite.matrix.items()]
    return list(dict.fromkeys(_setting(axis, value) for axis, values in axes for value in values))


def _spellings(word: str, known: Collection[str]) -> list[str]:
    """Case matters only where it tells two choices apart."""
    return [word] if word in known else [one for one in known if one.lower() == word.lower()]


def _rejoin_values(words: Sequence[str], settings: Sequence[str]) -> Iterator[str]:
    """Puts a value with spaces, such as `flags=-O2 -g`, together again."""
    parts = " ".join(words).split()
    longest = max((len(setting.split()) for setting in settings), default=1)
    while parts:
        sizes = range(longest, 1, -1)
        size = next((n for n in sizes if _spellings(" ".join(parts[:n]), settings)), 1)
        yield " ".join(parts[:size])
        del parts[:size]
