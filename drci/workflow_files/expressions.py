"""The few `${{ }}` expressions whose value a matrix leg settles."""

import re

from drci.workflow_files.document import Table, Value, table, text

MAX_LENGTH = 1000

_OPERAND = r"'(?:[^']|'')*'|[\w.*-]+(?:\['[^']*'\])*"
_COMPARISON = re.compile(rf"({_OPERAND})\s*(==|!=)\s*({_OPERAND})")
_CALL = re.compile(
    rf"(contains|startswith|endswith)\(\s*({_OPERAND})\s*,\s*({_OPERAND})\s*\)", re.I | re.A
)
_PROPERTY = re.compile(r"matrix(?:\.[\w-]+|\['[\w-]+'\])+", re.I | re.A)
_STRING = re.compile(r"'(?:[^']|'')*'")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_WORDS: Table = {"true": True, "false": False, "null": None}


class Unknown(Exception):
    """The value depends on more than the leg, or the expression is not a simple one."""


def split(template: str) -> list[str]:
    """Literal text and expressions in turn, beginning and ending with text."""
    first, *rest = template.split("${{")
    parts = [first]
    for part in rest:
        expression, _, after = part.partition("}}")
        parts += [expression.strip(), after]
    return parts


def is_true(setting: Value, leg: Table | None) -> bool:
    """Whether a boolean setting is certainly on."""
    if not isinstance(setting, str):
        return setting is True
    parts = split(setting.strip())
    try:
        return parts[::2] == ["", ""] and evaluate(parts[1], leg) is True
    except Unknown:
        return False


def evaluate(expression: str, leg: Table | None) -> Value:
    """`leg` is None when the matrix is unknown."""
    if len(expression) > MAX_LENGTH:
        raise Unknown
    value: Value = None
    for alternative in _operands(expression, "||"):
        for term in _operands(alternative, "&&"):
            if not _is_truthy(value := _term(term.strip(), leg)):
                break
        if _is_truthy(value):
            break
    return value


def same(left: Value, right: Value) -> bool:
    """GitHub ignores case, and compares values of two types as numbers."""
    if type(left) is type(right):
        return text(left).lower() == text(right).lower() and not isinstance(left, dict | list)
    return _number(left) == _number(right)


def member(value: Value, key: str) -> Value:
    members = table(value)
    if key in members:
        return members[key]
    return next((inner for name, inner in members.items() if name.lower() == key.lower()), None)


def _operands(expression: str, operator: str) -> list[str]:
    masked = _STRING.sub(lambda string: "_" * len(string[0]), expression)
    operands, start = [], 0
    for part in masked.split(operator):
        operands.append(expression[start : start + len(part)])
        start += len(part) + len(operator)
    return operands


def _term(term: str, leg: Table | None) -> Value:
    if found := _COMPARISON.fullmatch(term):
        return same(_operand(found[1], leg), _operand(found[3], leg)) == (found[2] == "==")
    positive = term.removeprefix("!").strip()
    found = _CALL.fullmatch(positive)
    value = _call(found, leg) if found else _operand(positive, leg)
    return not _is_truthy(value) if term.startswith("!") else value


def _call(call: re.Match[str], leg: Table | None) -> bool:
    values = _operand(call[2], leg), _operand(call[3], leg)
    if any(isinstance(value, dict | list) for value in values):
        raise Unknown
    whole, part = (text(value).lower() for value in values)
    answers = {
        "contains": part in whole,
        "startswith": whole.startswith(part),
        "endswith": whole.endswith(part),
    }
    return answers[call[1].casefold()]


def _operand(written: str, leg: Table | None) -> Value:
    if written in _WORDS:
        return _WORDS[written]
    if _STRING.fullmatch(written):
        return written[1:-1].replace("''", "'")
    if _NUMBER.fullmatch(written):
        return float(written)
    if leg is None or not _PROPERTY.fullmatch(written):
        raise Unknown
    value: Value = leg
    for key in re.findall(r"[\w-]+", written)[1:]:
        value = member(value, key)
        if isinstance(value, str) and "${{" in value:
            raise Unknown
    return value


def _is_truthy(value: Value) -> bool:
    return isinstance(value, dict | list) or bool(value)


def _number(value: Value) -> float:
    if not _is_truthy(value):
        return 0
    if isinstance(value, bool | float) or (isinstance(value, str) and _NUMBER.fullmatch(value)):
        return float(value)
    return float("nan")
