"""A cause as a failure that a person can act on."""

import re
from dataclasses import replace

from drci.diagnosis.cause.causes import Cause
from drci.diagnosis.cause.exits import Exit, abnormal_exit
from drci.diagnosis.describe.category import rule_for
from drci.diagnosis.describe.numbers import read_numbers
from drci.diagnosis.describe.phrases import Phrase, say
from drci.diagnosis.marks import Mark, Trait
from drci.diagnosis.outline.steps import Span
from drci.diagnosis.rulebook import Role, Rule, rule_with
from drci.diagnosis.scan.hits import Hit, message_of
from drci.diagnosis.signature import with_signature
from drci.logs.log import Log
from drci.logs.redact import redact
from drci.model import Category, Failure, Text

MAX_TEXT_CHARS = 500
MAX_EXCERPT_CHARS = 300
MAX_VICTIM_LINES = 50
MAX_PLACE_CHARS = 200
LINES_BEFORE, LINES_AFTER = 2, 7
LINES_SEARCHED_AFTER = 28
"""More than are shown, because other ranks' lines come between."""
LINES_SEARCHED_FOR_A_DTYPE = 4
PRECISION = (Category.PRECISION_MISMATCH, Category.PRECISION_OVERFLOW)
ANOTHER_SUBJECT = re.compile(
    r"[=_*-]{5}|##\[|\++ |\$ |travis_|Traceback \(|(?:launcher|drci): |To execute this test"
    r"|The above exception|During handling|\[ *(?:RUN|FAILED|OK) *\]|[EWI]\d{4} |FAILED "
)
LIBRARY_FRAME = re.compile(r'File ".*[/\\](?:site|dist)-packages[/\\].*", line \d')
ARROW = re.compile(r"\s*--> (\S+?):\d")
PROBE_FINDINGS = {"first inf or NaN": Phrase.FIRST_NOT_FINITE, "most error": Phrase.MOST_ERROR}


def describe(cause: Cause, step: Span, log: Log) -> Failure:
    hit, rule = cause.hit, rule_for(cause, step, log)
    message = _message(hit, log)
    before = [line.text for line in log.lines(hit.number - LINES_BEFORE, hit.number - 1)]
    if before and LIBRARY_FRAME.search(before[0]):
        before = []
    while any(ANOTHER_SUBJECT.match(text) or not text for text in before):
        del before[0]
    culprit = cause.ranks.culprit(hit)
    victims = (other.number for other in cause.ranks.hits if _suffers(other, cause, culprit))
    failure = Failure(
        category=rule.category,
        text=redact(hit.message)[:MAX_TEXT_CHARS],
        signature="",
        cause="",
        line=hit.number,
        rank=culprit,
        tests=(redact(cause.test)[:MAX_TEXT_CHARS],) if cause.test else (),
        files=tuple(map(redact, _files(cause, log))),
        excerpt=tuple(
            t[:MAX_EXCERPT_CHARS] for t in redact("\n".join(before + message)).split("\n")
        ),
        victim_lines=tuple(number for number in victims if number != hit.number)[:MAX_VICTIM_LINES],
        rule=rule.name,
        title=rule.title,
        explanation=rule.explanation,
        advice=rule.advice,
        flaky=rule.flaky,
        vague=not cause.test and (hit.rule.role <= Role.WRAPPER or hit.has(Trait.VAGUE)),
    )
    if rule.category in PRECISION:
        return with_signature(_with_numbers(failure, cause, "\n".join(message), log))
    ended = abnormal_exit(hit)
    if not ended or (ended.code >= 0 and rule.category is not Category.EXIT_CODE_MISMATCH):
        return with_signature(failure)
    return with_signature(_with_exit(failure, ended), ended.signal)


def from_rule(rule: Rule, text: str) -> Failure:
    """A failure that stands on no line of a log."""
    failure = Failure(rule.category, text, signature="", cause="")
    return with_signature(_in_the_words_of(rule, failure))


def _in_the_words_of(rule: Rule, failure: Failure) -> Failure:
    return replace(
        failure,
        category=rule.category,
        rule=rule.name,
        title=rule.title,
        explanation=rule.explanation,
        advice=rule.advice,
    )


def _suffers(hit: Hit, cause: Cause, culprit: int | None) -> bool:
    """Once the culprit is known, the others' timeouts and mismatches are its effects too."""
    if hit.rule.role is Role.RELATIONAL and culprit is not None:
        return cause.ranks.speaker(hit) != culprit
    return hit.rule.role is Role.VICTIM


def _message(hit: Hit, log: Log) -> list[str]:
    """The line, and what the same process goes on to say about it."""
    texts = [hit.line.text]
    for line in log.lines(hit.number + 1, hit.number + LINES_SEARCHED_AFTER):
        if (line.rank, line.task) != (hit.line.rank, hit.line.task):
            continue
        if len(texts) > LINES_AFTER or ANOTHER_SUBJECT.match(message_of(line.text)):
            break
        if message_of(line.text):
            texts.append(line.text)
    return texts


def _files(cause: Cause, log: Log) -> list[str]:
    if cause.hit.has(Trait.FILE_BELOW):
        alike = (hit for hit in cause.ranks.hits if hit.message == cause.hit.message)
        numbers = (hit.number + 1 for hit in (cause.hit, *alike))
        below = (line for number in numbers for line in log.lines(number, number))
        return list(dict.fromkeys(at[1] for line in below if (at := ARROW.match(line.text))))
    conflict = cause.hit.rule.category is Category.MERGE_CONFLICT
    hits = [h for h in cause.ranks.hits if h.rule is cause.hit.rule] if conflict else [cause.hit]
    return list(dict.fromkeys(hit.groups["file"] for hit in hits if "file" in hit.groups))


def _with_exit(failure: Failure, ended: Exit) -> Failure:
    meaning = say(Phrase[ended.signal]) if ended.signal else Text()
    return replace(
        failure,
        title=_headline(ended, failure.rank),
        explanation=_joined(meaning, failure.explanation),
    )


def _headline(ended: Exit, rank: int | None) -> Text:
    if ended.signal:
        phrase = Phrase.PROCESS_DIED if rank is None else Phrase.RANK_DIED
    else:
        phrase = Phrase.PROCESS_EXITED if rank is None else Phrase.RANK_EXITED
    return say(phrase, rank=rank, signal=ended.signal, code=ended.code)


def _with_numbers(failure: Failure, cause: Cause, message: str, log: Log) -> Failure:
    above = log.lines(cause.hit.number - LINES_SEARCHED_FOR_A_DTYPE, cause.hit.number - 1)
    reading = read_numbers(message, cause.test or " ".join(line.text for line in above))
    if not reading.finite and failure.category is Category.PRECISION_MISMATCH:
        failure = _in_the_words_of(rule_with(Trait.FOR_NOT_FINITE), failure)
    if cause.hit.rule.role is Role.ROOT:
        return failure
    overflow = failure.category is Category.PRECISION_OVERFLOW
    return replace(
        failure,
        title=reading.title(overflow) or failure.title,
        explanation=_joined(failure.explanation, *reading.facts(overflow), *_probe(cause)),
        advice=reading.advice(overflow) or failure.advice,
    )


def _probe(cause: Cause) -> list[Text]:
    """The precision probe's answer: of the failing rank where it has one."""
    probes = [hit for hit in cause.ranks.hits if hit.mark is Mark.PROBE]
    own = [hit for hit in probes if hit.line.rank == cause.hit.line.rank]
    return [
        say(PROBE_FINDINGS[hit.groups["what"]], where=redact(hit.groups["where"])[:MAX_PLACE_CHARS])
        for hit in (own or probes)[:1]
    ]


def _joined(*sentences: Text) -> Text:
    said = [sentence for sentence in sentences if sentence.en]
    return Text(" ".join(s.en for s in said), "".join(s.say("zh") for s in said))
