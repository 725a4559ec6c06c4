"""Telling that a log and a report, which spell a test's id differently, mean the same test."""

import re


def dotted(test: str) -> str:
    """`tests/test_a.py::Case::test_b` and `tests.test_a.Case.test_b` are one test."""
    return "." + re.sub(r"\.py(?=::|$)", "", test).replace("::", ".").replace("/", ".")


def same_test(one: str, other: str) -> bool:
    """Of two dotted ids. A runner that starts in a folder leaves that folder out."""
    return one.endswith(other) or other.endswith(one)


def unittest_id(owner: str, method: str) -> str:
    """From `method (owner)`. Since Python 3.11 the owner ends with the method."""
    owner = owner.removeprefix("__main__.").removesuffix(f".{method}")
    return f"{owner}.{method}"
