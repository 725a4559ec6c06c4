"""Whether a job's `if` keeps it out of a run, whatever a pull request has changed."""

import re
from collections.abc import Mapping

from drci.workflow_files.expressions import MAX_LENGTH

TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[()]")
FACT = r"github\.(event_name|ref)"
COMPARISON = re.compile(rf"{FACT}\s*(==|!=)\s*'([^']*)'")
PREFIX = re.compile(rf"startswith\(\s*{FACT}\s*,\s*'([^']*)'\s*\)")
MOST_BRACKETS = 50


def is_false(condition: str, facts: Mapping[str, str]) -> bool:
    """`facts` has `event_name`, and `ref` where it is known. All else may be true."""
    if len(condition) > MAX_LENGTH or condition.count("(") > MOST_BRACKETS:
        return False
    return _is_false(condition.lower(), {name: fact.lower() for name, fact in facts.items()})


def _is_false(condition: str, facts: Mapping[str, str]) -> bool:
    condition = condition.strip()
    if len(alternatives := _split(condition, "||")) > 1:
        return all(_is_false(each, facts) for each in alternatives)
    if len(terms := _split(condition, "&&")) > 1:
        return any(_is_false(each, facts) for each in terms)
    if (compared := COMPARISON.fullmatch(condition)) and compared[1] in facts:
        return (facts[compared[1]] == compared[3]) != (compared[2] == "==")
    if (prefixed := PREFIX.fullmatch(condition)) and prefixed[1] in facts:
        return not facts[prefixed[1]].startswith(prefixed[2])
    if condition.startswith("(") and _closes_last(condition):
        return _is_false(condition[1:-1], facts)
    return condition == "false"


def _split(condition: str, operator: str) -> list[str]:
    """Only outside brackets and strings."""
    parts, start, depth = [], 0, 0
    for token in TOKEN.finditer(condition):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == operator and not depth:
            parts.append(condition[start : token.start()])
            start = token.end()
    return [*parts, condition[start:]]


def _closes_last(condition: str) -> bool:
    depth = 0
    for token in TOKEN.finditer(condition):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token.end() == len(condition)
    return False
