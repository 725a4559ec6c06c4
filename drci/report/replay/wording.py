"""The phrases that all formats share."""

from functools import cache
from typing import Any

from drci.model import Reason
from drci.report.markdown import plain
from drci.report.replay.results import Lack, Review
from drci.report.templates import environment, phrases


@cache
def tell() -> Any:
    """They are the pages' too, and have no markup."""
    return environment("en", None).get_template("hindsight/en.j2").module


@cache
def replay_words() -> Any:
    return environment("en", None).get_template("hindsight/replay.j2").module


def note_of(review: Review) -> str | None:
    return review.void and replay_words().voids[review.void].format(repo=plain(review.repo.name))


def cause_and_cure(why: Reason | Lack) -> tuple[str, str]:
    words = replay_words()
    cause = words.causes.get(why) or phrases("en").reasons[why]
    sentence = cause if cause.startswith("drci") else f"{cause[0].upper()}{cause[1:]}"
    return sentence, words.cures.get(why, words.cure_by_rerun)


def share(part: int, whole: int) -> str:
    return "<1%" if 0 < 100 * part < whole else f"{part / (whole or 1):.0%}"
