"""Progress on standard error: one line that changes in a terminal, and plain lines elsewhere."""

import logging
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import click

from drci.report.terminal import printable

T = TypeVar("T")
PLAIN_LINES_OF_A_STEP, FEWEST_ITEMS_OF_A_LINE = 10, 20
CLEAR_LINE = "\r\x1b[K"


class Reporter(logging.Handler):
    """It also takes the log's warnings, so that they do not land in the middle of its line."""

    def __init__(self, detail: Callable[[], str]) -> None:
        super().__init__()
        self._detail, self._is_terminal = detail, sys.stderr.isatty()
        self._said: set[str] = set()

    def through(self, label: str, items: Sequence[T]) -> Iterator[T]:
        step = max(len(items) // PLAIN_LINES_OF_A_STEP, FEWEST_ITEMS_OF_A_LINE)
        for done, item in enumerate(items):
            if self._is_terminal or done % step == 0:
                self._show(f"{label}: {done} of {len(items)}, {self._detail()}")
            yield item

    def say(self, sentence: str) -> None:
        self.clear()
        click.echo(f"drci: {printable(sentence)}", err=True)

    def emit(self, record: logging.LogRecord) -> None:
        if (sentence := record.getMessage()) not in self._said:
            self._said.add(sentence)
            self.say(sentence)

    def clear(self) -> None:
        if self._is_terminal:
            click.echo(CLEAR_LINE, err=True, nl=False)

    def _show(self, line: str) -> None:
        if not self._is_terminal:
            return self.say(line)
        width = shutil.get_terminal_size().columns - 1
        return click.echo(CLEAR_LINE + printable(line)[:width], err=True, nl=False)
