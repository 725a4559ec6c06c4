"""Takes out of a message whatever varies between two runs of one bug."""

import unicodedata
from functools import lru_cache

from drci.diagnosis.normalise.parts import NORMALISERS

NO_DIGITS = str.maketrans("", "", "0123456789")


@lru_cache(maxsize=4096)
def essence(text: str) -> str:
    """For comparing and hashing. It is not fit to be shown."""
    text = composed(text)
    for normaliser in NORMALISERS:
        text = normaliser.apply(text)
    return " ".join(text.split())


def composed(text: str) -> str:
    """`é` is one character or two, by the file system or the editor that it came from."""
    return unicodedata.normalize("NFC", text)


def without_digits(text: str) -> str:
    """A rough and quick way to tell that a line is printed again."""
    return text.translate(NO_DIGITS)
