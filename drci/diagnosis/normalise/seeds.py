"""A test's id without the parameters that are drawn anew for each run."""

import re

PARAMETERS = re.compile(r"[\[(].*")
DRAWN = re.compile(
    r"(?P<named>(?i:seed)[ =_-]?)\d{3,}+|0x[0-9a-f]{8,}+|\b[0-9a-f]{8}(?:-[0-9a-f]{4,12}+){4}"
    r"|(?<![\w.=])(?P<bare>\d{4,20}+)(?![\w.])"
)
LARGER_THAN_A_SIZE = 10**6


def without_seeds(test: str, speaks_of_a_seed: bool) -> str:
    """A number such as 50257 is taken for a seed only when the test speaks of one."""

    def unless_chosen(found: re.Match[str]) -> str:
        is_chosen = found["bare"] and _is_chosen(int(found["bare"]), speaks_of_a_seed)
        return found[0] if is_chosen else f"{found['named'] or ''}#"

    return PARAMETERS.sub(lambda found: DRAWN.sub(unless_chosen, found[0]), test)


def _is_chosen(number: int, speaks_of_a_seed: bool) -> bool:
    """People choose sizes such as 4096, 4097, 11008 and 50000."""
    if number >= LARGER_THAN_A_SIZE:
        return number % 1000 == 0 or (number + 1) % 1024 <= 2
    is_round = number % 100 == 0 or number % 32 == 0 or (number + 1) % 256 <= 2
    return is_round or not speaks_of_a_seed
