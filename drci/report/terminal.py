"""Strangers' text, made inert in a terminal."""

import re

NOT_FOR_A_TERMINAL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(line: str) -> str:
    return NOT_FOR_A_TERMINAL.sub("", line).encode(errors="replace").decode()
