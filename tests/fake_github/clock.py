"""The time in timestamps, which a test can move."""

from datetime import UTC, datetime, timedelta

SECOND = timedelta(seconds=1)


def stamp(moment):
    return moment and moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Clock:
    """Real time plus an offset. Actions has its own hand, which runs ahead to keep order."""

    def __init__(self, offset=timedelta()):
        self.offset = offset
        self._actions = self.second()

    def now(self):
        return datetime.now(UTC) + self.offset

    def second(self):
        return self.now().replace(microsecond=0)

    def go_past(self, *moments):
        """Move on to a second that is later than now, than Actions' hand and than `moments`."""
        now = self.now()
        self.offset += max([now, self._actions, *moments]).replace(microsecond=0) + SECOND - now

    def actions_now(self):
        self._actions = max(self._actions, self.second())
        return self._actions

    def actions_tick(self, *after):
        """A second later than every one given out before, and than each of `after`."""
        self._actions = max(max([self._actions, *after]) + SECOND, self.second())
        return self._actions
