"""Passes a command's output on, unchanged, and knows how long it has been silent."""

import errno
import os
import select
import subprocess
import termios
import time
import tty
from contextlib import suppress

OUT, ERROR = 1, 2
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Output:
    def __init__(self) -> None:
        self._spoke_at = time.monotonic()
        self._is_mid_line = self._has_lost_some = False
        # A closed stream's number must not go to one of our files.
        while (lowest := os.open(os.devnull, os.O_RDWR)) <= ERROR:
            os.set_inheritable(lowest, True)
        os.close(lowest)
        # One channel keeps the order of two streams that end in one place.
        targets = (OUT,) if os.path.sameopenfile(OUT, ERROR) else (OUT, ERROR)
        channels = [_channel_like(target) for target in targets]
        self._targets = {ours: target for (ours, _), target in zip(channels, targets, strict=True)}
        self.stdout, self.stderr = channels[0][1], channels[-1][1]

    @property
    def silence(self) -> float:
        return time.monotonic() - self._spoke_at

    @property
    def is_open(self) -> bool:
        return bool(self._targets)

    def let_go(self) -> None:
        """Once the command has its own copies."""
        for theirs in {self.stdout, self.stderr}:
            os.close(theirs)

    def copy(self, seconds: float) -> bool:
        """Waits so long for output, and says whether there was any."""
        ready = select.select(list(self._targets), [], [], seconds)[0]
        for source in ready:
            if not self._passed_on(source):
                os.close(source)
                del self._targets[source]
        return bool(ready)

    def say(self, text: str) -> None:
        if text:
            with suppress(OSError):
                _write(ERROR, ("\n" * self._is_mid_line + text).encode(errors="replace"))
            self._is_mid_line = False

    def leave(self) -> None:
        """A process that the command left in the background may have more to say."""
        for source, target in self._targets.items():
            with suppress(OSError):
                subprocess.Popen(["cat"], stdin=source, stdout=target, stderr=subprocess.DEVNULL)

    def _passed_on(self, source: int) -> bool:
        """If our reader has gone, the command learns it as it would have without us."""
        try:
            output = os.read(source, 2**16)
        except OSError:
            return False
        if not output:
            return False
        try:
            _write(self._targets[source], output)
        except BrokenPipeError:
            return False
        except OSError as error:
            self._say_that_some_is_lost(error)
            # Closing the pipe would kill the command with SIGPIPE, which a full disk never does.
            return error.errno in NO_ROOM
        finally:
            self._spoke_at = time.monotonic()
        self._is_mid_line = not output.endswith(b"\n")
        return True

    def _say_that_some_is_lost(self, error: OSError) -> None:
        if not self._has_lost_some:
            self._has_lost_some = True
            self.say(f"drci: cannot write the command's output: {error.strerror}\n")


def _write(target: int, output: bytes) -> None:
    while output:
        # Whoever shares the target may have made it non-blocking.
        select.select([], [target], [])
        with suppress(BlockingIOError):
            output = output[os.write(target, output) :]


def _channel_like(target: int) -> tuple[int, int]:
    """Programs choose their colours and buffering by whether they write to a terminal."""
    if not os.isatty(target):
        return os.pipe()
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    termios.tcsetwinsize(theirs, termios.tcgetwinsize(target))
    return ours, theirs
