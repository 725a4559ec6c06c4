"""Names for a failure that outlast the run, the host, the rank, the paths and the numbers."""

import hashlib
import re
from dataclasses import replace
from functools import lru_cache

from drci.diagnosis.marks import Trait
from drci.diagnosis.rulebook import Rule, built_in_rules
from drci.model import Category, Failure

SIGNATURE_VERSION = 2

# These messages go on to describe the machine and the moment, so the rule alone tells the kind.
TOLD_BY_RULE = (Category.GPU_OOM, Category.COLLECTIVE_TIMEOUT, Category.EXIT_CODE_MISMATCH)

# What varies between two runs of the same error. The first alternative, kept, is what does not.
INCIDENTAL = re.compile(
    r"(?P<kept>\b(?:Xid(?: \(PCI:\S+\))?:?|[Ee]rrno:?|HTTP(?: Error)?|[Ss]ignal:?"
    r"|exit (?:code|status):?) \d+|\b(?:b?float|b?fp?|u?int|complex|sm_)\d+\b"
    r"|\b[A-Z]{1,4}\d{3,4}\b)"
    r"|(?P<folder>(?:[A-Za-z]:)?(?:[\w.@+~-]*[/\\])+(?=[\w.-]))"
    r"|\[[IWEF]\d{3,4} [^\]]*\]|\b[IWEF]\d{4} [\d:.]+ +\d+ \S+\]"
    r"|(?<=host )[\w.-]+|(?<=node )[\w.-]+|(?<=hostname: )[\w.-]+|\btmp\w{6,}"
    r"|\b0x[0-9a-fA-F]+|\b(?=[a-f-]*\d)[0-9a-f-]{7,}\b|\b[a-z][\w.]*(?:-[a-z0-9]+)*-[a-z]*\d[\w.-]*"
    r"|-?\d+(?:[.,:]\d+)*(?:[eE][-+]?\d+)?(?: ?(?:[KMGT]i?B|bytes|[mµn]?s)\b)?"
)


def with_signature(failure: Failure, signal: str | None = None) -> Failure:
    """`signal` is the one that ended the process, which the text may give only as a number."""
    if failure.category is Category.MERGE_CONFLICT:
        cause = _digest(failure.category)
        return replace(failure, signature=cause, cause=cause)
    error = "" if failure.category in TOLD_BY_RULE else essence(failure.text)
    kind = (failure.category, signal) if signal else (failure.category,)
    files = _signed_files(failure)
    # All complaints of a compiler or a linter about one file are shown together.
    cause = _digest(*kind, *files) if files else _digest(*kind, error or _signed_as(failure.rule))
    return replace(failure, signature=_digest(cause, error, *failure.tests), cause=cause)


def signed(stored: Failure) -> Failure:
    """A failure that an earlier version stored, with the signature and cause of this one."""
    # Its log may be gone, and the title is the only place where the signal was kept.
    signal = re.search(r"SIG[A-Z]+", stored.title.en) if _built_in(stored.rule) else None
    return with_signature(stored, signal[0] if signal else None)


@lru_cache(maxsize=4096)
def essence(text: str) -> str:
    """A line without its numbers, addresses, hosts and folders."""
    plain = INCIDENTAL.sub(lambda part: part["kept"] or ("" if part["folder"] else "#"), text)
    return " ".join(re.sub(r"#(?:[\s,.:#-]*#)*", "#", plain).split())


def _signed_files(failure: Failure) -> list[str]:
    rule = _built_in(failure.rule) if failure.files else None
    if rule and Trait.FILE_BELOW in rule.traits:
        return []
    return list(dict.fromkeys(map(essence, failure.files)))


def _signed_as(name: str | None) -> str:
    """A built-in rule keeps its signature when it is renamed."""
    rule = _built_in(name)
    return (rule and rule.signed_as) or name or ""


def _built_in(name: str | None) -> Rule | None:
    return next((rule for rule in built_in_rules() if rule.name == name), None)


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
