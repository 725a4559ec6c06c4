"""The names under which GitHub lists a declared job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from drci.workflow_files.document import Table, Value, table, text
from drci.workflow_files.expressions import Unknown, evaluate, is_true, split
from drci.workflow_files.legs import legs_of

SEPARATOR = " / "
MAX_PARTS = 16
MAX_LEGS = 1024
CUT_AT = 100
CUT_MARK = "..."


class Fit(IntEnum):
    BLIND = 1
    """Nothing but unknown expressions matched."""
    LOOSE = 2
    EXACT = 3


class Match(NamedTuple):
    fit: tuple[Fit, Fit]
    """Of the part that fits worst, and of the last part."""
    may_fail: bool


@dataclass(frozen=True)
class Name:
    pieces: tuple[str, ...]
    """Literal text, with anything at all between each two pieces."""
    may_fail: bool

    def fit(self, listed: str) -> Fit | None:
        first, is_exact = self.pieces[0], len(self.pieces) == 1
        if is_exact and first.strip() == listed:
            return Fit.EXACT
        if not is_exact and self._spans(listed):
            return Fit.LOOSE if "".join(self.pieces).strip(" ()") else Fit.BLIND
        if not _is_cut(listed):
            return None
        kept = listed.removesuffix(CUT_MARK)
        if first.startswith(kept):
            return Fit.EXACT if is_exact else Fit.LOOSE
        if not is_exact and kept.startswith(first):
            return Fit.LOOSE if first else Fit.BLIND
        return None

    def _spans(self, listed: str) -> bool:
        first, *middle, last = self.pieces
        at = len(first)
        for piece in middle:
            if (found := listed.find(piece, at)) < 0:
                return False
            at = found + len(piece)
        return listed.startswith(first) and listed[at:].endswith(last)


Names = tuple[Name, ...]
"""Every name that one job may have."""

ANY_CALLEE: Names = ()


def names_of(key: str, job: Table, effort: int) -> Names:
    """`effort` bounds the number of legs times the size of what is read for each."""
    written = text(job.get("name")).strip() or key
    strategy, allowance = job.get("strategy"), job.get("continue-on-error")
    matrix = strategy if isinstance(strategy, str) else table(strategy).get("matrix")
    always = is_true(allowance, None)
    general = _pieces(written, None)
    # A job that is skipped is listed before its expressions and its matrix are expanded.
    names = [Name((written,), always), Name(general, always)]
    if len(general) > 1:
        names += [Name((result,), always) for result in _quoted_results(written)]
    if matrix is not None:
        names.append(Name(_joined(general, (" (", ")")), always))
        most = min(MAX_LEGS, effort // len(repr([written, matrix, allowance])))
        of_legs = [n for n in _leg_names(written, matrix, allowance, most) if len(n.pieces) == 1]
        # The general names stand for all other legs, and must not outvote these.
        taken = {name.pieces for name in of_legs}
        names = [name for name in names if name.pieces not in taken] + of_legs
    return tuple(dict.fromkeys(names))


def match(chain: Sequence[Names], listed: str) -> Match | None:
    """How well a listed name fits a job, given the names of its callers and then its own."""
    parts = listed.strip().split(SEPARATOR, MAX_PARTS)
    reached = {0: Match((Fit.EXACT, Fit.EXACT), False)}
    matches = []
    for level, names in enumerate(chain, 1):
        reached = _advance(reached, names, parts, is_caller=level < len(chain))
        if whole := reached.pop(len(parts), None):
            matches.append(whole)
    return max(matches, default=None)


def _advance(
    reached: dict[int, Match], names: Names, parts: Sequence[str], is_caller: bool
) -> dict[int, Match]:
    """A name may hold the separator itself, so it may take up any number of parts."""
    further: dict[int, Match] = {}
    for start, so_far in reached.items():
        for end in range(start + 1, len(parts) + 1):
            fit, may_fail = _best(names, SEPARATOR.join(parts[start:end]))
            swallows_callee = is_caller and start + 1 < end == len(parts) and fit is not Fit.EXACT
            if fit and not swallows_callee:
                found = Match((min(so_far.fit[0], fit), fit), may_fail)
                further[end] = max(found, further.get(end, found))
    return further


def _best(names: Names, listed: str) -> tuple[Fit | None, bool]:
    if names == ANY_CALLEE:
        return Fit.LOOSE, False
    fits = [(fit, name.may_fail) for name in names if (fit := name.fit(listed))]
    best = max((fit for fit, _ in fits), default=None)
    return best, all(may_fail for fit, may_fail in fits if fit is best)


def _leg_names(written: str, matrix: Value, allowance: Value, most: int) -> Iterator[Name]:
    expressions = split(written)[1::2]
    for leg in legs_of(matrix, most) or ():
        pieces, may_fail = _pieces(written, leg.values), is_true(allowance, leg.values)
        if expressions:
            yield Name(pieces, may_fail)
        if not any("matrix" in expression for expression in expressions):
            yield Name(_joined(pieces, _pieces(leg.suffix, None)), may_fail)


def _pieces(template: str, leg: Table | None) -> tuple[str, ...]:
    parts = split(template[: 10 * CUT_AT])
    pieces = [parts[0]]
    for expression, after in zip(parts[1::2], parts[2::2], strict=True):
        try:
            pieces[-1] += text(evaluate(expression, leg))[: 2 * CUT_AT] + after
        except Unknown:
            pieces.append(after)
    return tuple(pieces)


def _quoted_results(written: str) -> list[str]:
    """The names that one like `${{ x && 'a' || 'b' }}` chooses from."""
    parts = split(written[: 10 * CUT_AT])
    between = parts[1].split("'") if parts[::2] == ["", ""] else []
    pairs = zip(between[::2], between[1::2], strict=False)
    return [quoted for before, quoted in pairs if before.rstrip().endswith(("&&", "||"))]


def _joined(left: tuple[str, ...], right: tuple[str, ...]) -> tuple[str, ...]:
    return (*left[:-1], left[-1] + right[0], *right[1:])


def _is_cut(listed: str) -> bool:
    if not listed.endswith(CUT_MARK):
        return False
    # GitHub counts UTF-16 units.
    return CUT_AT in (len(listed), len(listed.encode("utf-16-le", "replace")) // 2)
