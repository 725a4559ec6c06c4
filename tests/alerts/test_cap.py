"""Whatever comes and goes, the cap holds and nothing is left untold."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from drci.bot.alerts.policy import OVERFLOW, decide
from drci.model import AlertState, Trouble, TroubleKind

KINDS = TroubleKind.BREAKAGE, TroubleKind.HOST, TroubleKind.FLAKE
TROUBLES = [Trouble(kind, str(number)) for kind in KINDS for number in range(30)]
DAY = timedelta(days=1)


@pytest.mark.parametrize("seed", range(10))
def test_no_flood_and_no_silence(seed):
    random, now, alerts, created = Random(seed), datetime(2026, 1, 1, tzinfo=UTC), {}, []
    for _ in range(150):
        now += timedelta(hours=random.choice([0.1, 1, 9, 30]))
        troubles = random.sample(TROUBLES, random.choice([0, 2, 10, 60]))
        before, (alerts, present) = alerts, decide(alerts, troubles, now)
        created += [(alert.kind, now) for key, alert in alerts.items() if key not in before]
        are_open = {key for key, alert in alerts.items() if alert.state is AlertState.OPEN}

        assert max(Counter(alerts[key].kind for key in are_open).values(), default=0) <= 5
        today = Counter(kind for kind, at in created if now - at < DAY)
        assert max(today.values(), default=0) <= 5
        listed = present.get(OVERFLOW.key, OVERFLOW).others if OVERFLOW.key in are_open else ()
        assert all((each.key in are_open) != (each in listed) for each in troubles)
        assert all(key in present or now - alerts[key].gone_since < DAY for key in are_open)
        assert decide(alerts, troubles, now)[0] == alerts
