"""As much of `${{ }}` as names need."""

import json
import re
from functools import reduce

EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)


def _lookup(value, path):
    keys = filter(None, path.split("."))
    return reduce(
        lambda inner, key: inner.get(key, "") if isinstance(inner, dict) else "", keys, value
    )


def _value(expression, context):
    """Literals, dotted names, fromJSON(...) and `||`."""
    expression = expression.strip()
    if match := re.fullmatch(r"'([^']*)'", expression):
        return match[1]
    if "||" in expression:
        return next(filter(None, (_value(e, context) for e in expression.split("||"))), "")
    if match := re.fullmatch(r"fromJSON\((.*)\)([\w.-]*)", expression, re.IGNORECASE):
        return _lookup(json.loads(_value(match[1], context) or "{}"), match[2])
    if re.fullmatch(r"[\w.-]+", expression):
        return _lookup(context, expression)
    raise NotImplementedError(f"The stand-in cannot evaluate {expression!r}")


def evaluate(value, context):
    if not isinstance(value, str):
        return value
    if (match := EXPRESSION.match(value)) and match.end() == len(value):
        return _value(match[1], context)
    return EXPRESSION.sub(lambda match: str(_value(match[1], context)), value)
