"""A test's id without the parameters that are drawn anew for each run."""

import re

PARAMETERS = re.compile(r"[\[(].*")
DRAWN = re.compile(
    r"(?P<named>(?i:seed)[ =_-]?)\d{3,}+|0x[0-9a-f]{8,}+|\b[0-9a-f]{8}(?:-[0-9a-f]{4,12}+){4}"
    r"|(?<![\w.=])(?P<bare>\d{4,20}+)(?![\w.])"
)


def without_seeds(test: str) -> str:
    return PARAMETERS.sub(lambda found: DRAWN.sub(_unless_chosen, found[0]), test)


def _unless_chosen(found: re.Match[str]) -> str:
    is_chosen = found["bare"] and _is_round(int(found["bare"]))
    return found[0] if is_chosen else f"{found['named'] or ''}#"


def _is_round(number: int) -> bool:
    """People choose sizes such as 4096, 4097, 11008 and 50000."""
    if number >= 10**6:
        return number % 1000 == 0 or (number + 1) % 1024 <= 2
    return number % 100 == 0 or number % 32 == 0 or (number + 1) % 256 <= 2
