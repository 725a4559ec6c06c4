"""Look for a config's rules in the logs of jobs that passed, where they would be false alarms."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from drci.arrange import grouped
from drci.bot.jobs.skims import MOST_BYTES_SKIMMED
from drci.bot.scope import Scope
from drci.bot.standalone.replay.progress import Progress
from drci.config import Config
from drci.diagnosis.rulebook import repository_rules
from drci.diagnosis.scan.hits import scan
from drci.github.errors import ApiError
from drci.history.hindsight import RuleMatch
from drci.logs.log import open_log
from drci.model import Job, Provider, Status, UserError

USUAL_SAMPLE, LARGEST_SAMPLE = 100, 300


def rule_matches(
    scope: Scope, config: Config, newest_first: Iterable[Job], progress: Progress
) -> tuple[list[RuleMatch], int]:
    """Each rule's first line in each log, and how many logs were searched."""
    rules = repository_rules(config.rules)
    matches, searched = list[RuleMatch](), 0
    for job in progress.through("searching passing logs", _sample(newest_first)) if rules else ():
        with TemporaryDirectory(prefix="drci-") as folder, suppress(ApiError, UserError):
            system = scope.system(job.provider)
            if fetched := system.fetch_log(job, Path(folder), MOST_BYTES_SKIMMED):
                with open_log(fetched[0]) as log:
                    hits = scan(log, rules).hits
                    firsts = (next((h for h in hits if h.rule is rule), None) for rule in rules)
                    matches += (RuleMatch(h.rule.name, job, h.line.text) for h in firsts if h)
                searched += 1
    return matches, searched


def _sample(newest_first: Iterable[Job]) -> list[Job]:
    """The newest of each name, then the second newest of each, and so on."""
    passed = {
        job.key: job
        for job in newest_first
        if job.status is Status.PASSED and job.provider == Provider.ACTIONS
    }
    by_name = grouped(passed.values(), lambda job: job.name).values()
    in_turn = [job for job in chain.from_iterable(zip_longest(*by_name)) if job]
    return in_turn[: min(max(USUAL_SAMPLE, len(by_name)), LARGEST_SAMPLE)]
