"""Do tasks one after another in this thread, where there is no service to queue them."""

import time
from collections.abc import Iterable

from drci.bot.handlers import perform
from drci.bot.scope import Bot
from drci.bot.tasks import Later, Task, is_debounced


def drain(bot: Bot, tasks: Iterable[Task | Later], patience: float = 0) -> None:
    """Does the tasks and all that follows, except what would wait over `patience` seconds."""
    due_at: dict[Task, float] = {}
    done: set[str | None] = set()

    def add(works: Iterable[Task | Later]) -> None:
        for work in works:
            task, delay = (work.task, work.seconds) if isinstance(work, Later) else (work, 0)
            if delay <= patience and (task.identity is None or task.identity not in done):
                at = time.monotonic() + delay if delay else 0
                due_at[task] = min(at, due_at.get(task, at))

    add(tasks)
    while due_at:
        task = min(due_at, key=lambda each: (due_at[each], is_debounced(each)))
        time.sleep(max(due_at.pop(task) - time.monotonic(), 0))
        done.add(task.identity)
        add(perform(bot, task))
