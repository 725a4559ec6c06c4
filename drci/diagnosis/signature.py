"""Names for a failure that outlast the run. They are made from what is stored, not from the log."""

import hashlib
import re
from dataclasses import replace
from operator import attrgetter

from drci.diagnosis.normalise import composed, essence
from drci.diagnosis.normalise.parts import ASSERTION
from drci.diagnosis.normalise.seeds import without_seeds
from drci.diagnosis.rulebook import rule_named
from drci.model import Category, Failure

SIGNATURE_VERSION = 4

# These messages go on to describe the machine and the moment, so the rule alone tells the kind.
TOLD_BY_RULE = (Category.GPU_OOM, Category.COLLECTIVE_TIMEOUT, Category.EXIT_CODE_MISMATCH)
KEPT_CODE = re.compile("[\ue000-\ue009]+|\\b(?:nan|inf)\\b")
FILE_BELOW = re.compile(r"^[^\S\n]*--> (\S+?):\d", re.MULTILINE)
MAY_BE_AN_ID = re.compile(r"(?<![\w'\"])[A-Za-z#]{8,}+(?=(?P<glued>[\w:]?))")


def with_signature(failure: Failure, signal: str | None = None) -> Failure:
    """`signal` is the one that ended the process, which the text may give only as a number."""
    if failure.category is Category.MERGE_CONFLICT:
        cause = _digest(failure.category)
        return replace(failure, signature=cause, cause=cause)
    by_rule = failure.category in TOLD_BY_RULE
    error = _signed_as(failure.rule) if by_rule else essence(failure.text)
    files = list(dict.fromkeys(map(essence, failure.files)))
    # All complaints of a compiler or a linter about one file are shown together.
    cause = _digest(failure.category, signal or "", *(files or [error]), *_where_it_hangs(failure))
    # The category is left out, so that a new rule for the same line keeps the signature. But one
    # line of torch's stands for both a small miss and an overflow.
    kind = failure.category if by_rule or failure.category is Category.PRECISION_OVERFLOW else ""
    tests = dict.fromkeys(without_seeds(test, failure.speaks_of_a_seed) for test in failure.tests)
    any_seed = dict.fromkeys(without_seeds(test, True) for test in failure.tests)
    said = essence(failure.text.replace(failure.files[0], "")) if files else _blurred(error)
    return replace(
        failure,
        signature=_digest(error, kind, signal or "", *files, *tests),
        cause=cause,
        kin=_digest(said, kind, signal or "", *any_seed),
    )


def signed(stored: Failure) -> Failure:
    """A failure that an earlier version stored, with the signature and cause of this one."""
    rule, arrow = rule_named(stored.rule), FILE_BELOW.search("\n".join(stored.excerpt))
    # Its log may be gone, and the title is the only place where the signal was kept.
    signal = re.search(r"(?<=died of )SIG[A-Z]+", stored.title.en) if rule else None
    if rule and rule.each and arrow and not stored.files:
        stored = replace(stored, files=(arrow[1],))  # The first release did not read it.
    return with_signature(stored, signal[0] if signal else None)


def _where_it_hangs(failure: Failure) -> list[str]:
    """All hangs have one error, but an entry can tell of only one place."""
    places = failure.occurrences[:1] if failure.positions else ()
    parts = attrgetter("file", "function", "source", "collective", "hang", "caller")
    return [part for at in places for part in parts(at)]


def _blurred(error: str) -> str:
    """Of an assertion, only its status codes. Of a long word, which may be an id, its length."""
    if ASSERTION.match(error):
        return " ".join(["assertion", *KEPT_CODE.findall(error)])
    return MAY_BE_AN_ID.sub(lambda word: word[0] if word["glued"] else "#" * len(word[0]), error)


def _signed_as(name: str | None) -> str:
    """A built-in rule keeps its signature when it is renamed."""
    rule = rule_named(name)
    return (rule and rule.signed_as) or name or ""


def _digest(*parts: str) -> str:
    return hashlib.sha256(composed("\0".join(parts)).encode(errors="replace")).hexdigest()[:16]
