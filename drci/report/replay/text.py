"""A replay for a terminal."""

from collections.abc import Iterator, Sequence

from drci.model import Answer
from drci.report.markdown import plain, safe_url
from drci.report.replay.jobs_block import jobs_block
from drci.report.replay.results import Cost, Effects, Review, Standing, WrongCall
from drci.report.replay.wording import cause_and_cure, note_of, replay_words, share, tell

MOST_UNCERTAIN, MOST_NUMBERS, MOST_JOBS = 5, 8, 3
TITLE_LENGTH, LINE_LENGTH = 70, 110


def render_text(review: Review) -> str:
    sections = [_note(review)]
    if not review.is_empty:
        sections += [
            _answers(review),
            _effects(review.effects),
            _tallies(review),
            _wrong_calls(review),
            _unknown(review),
            _waste(review),
            _roles(review),
        ]
    texts = ("\n".join(lines) for lines in (*sections, _left_out(review)))
    return "\n\n".join(filter(None, texts))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _numbers(pulls: Sequence[int], most: int | None = MOST_NUMBERS) -> str:
    shown = [f"#{number}" for number in pulls[:most]]
    more = len(pulls) - len(shown)
    return " ".join(shown) + (f" and {more} more" if more else "")


def _note(review: Review) -> Iterator[str]:
    if note := note_of(review):
        yield note


def _answers(review: Review) -> Iterator[str]:
    words, answers = replay_words(), review.answers
    first, last = (review.pulls[index].closed_at.date() for index in (-1, 0))
    closed = _count(len(review.pulls), "closed PR")
    yield f"{plain(review.repo.name)}: what drci would have said of {closed}, {first} to {last}"
    for answer, meaning in words.answers.items():
        if number := len(review.expired) if answer == "expired" else answers[answer]:
            yield f"  {number:4} {answer:10} {meaning}"


def _tallies(review: Review) -> Iterator[str]:
    tallies = {claim: tally for claim, tally in review.hindsight.tallies.items() if tally}
    if not tallies:
        yield f"{tell().heading}: {tell().nothing_to_check}"
        return
    columns = ["merged", *(tell().standings[each].lower() for each in Standing)]
    yield f"{tell().heading:18}" + "".join(f"  {name}" for name in columns)
    for claim, tally in tallies.items():
        cells = zip(columns, [tally.total(), *(tally[each] for each in Standing)], strict=True)
        yield f"  {tell().claims[claim]:16}" + "".join(f"  {n:{len(name)}}" for name, n in cells)


def _wrong_calls(review: Review) -> Iterator[str]:
    calls = review.hindsight.wrong_calls
    hidden = [call for call in calls if call.caveat][MOST_UNCERTAIN:]
    heading = None
    for call in calls[: len(calls) - len(hidden)]:
        previous, heading = heading, tell().groups[call.standing][call.claim]
        if heading != previous:
            yield f"\n{heading}" if previous else heading
        yield from _call(review, call)
    if hidden:
        numbers = _numbers([call.pull.number for call in hidden])
        yield f"Also uncertain: {numbers}. --format html shows them all."


def _call(review: Review, call: WrongCall) -> Iterator[str]:
    words = tell()
    yield f"  #{call.pull.number} {plain(call.pull.title, TITLE_LENGTH)}"
    yield f"    {words.outcomes[call.outcome]} {words.caveats.get(call.caveat, '')}".rstrip()
    if call.job and call.failure:
        yield "    " + plain(f"{call.job.name}: {call.failure.text}".strip(": "), LINE_LENGTH)
    jobs = {"job": call.job, "before": call.before, "after": call.after}
    links = {"pull": call.pull.url, **{name: job.url for name, job in jobs.items() if job}}
    if call.revert:
        links["revert"] = f"{review.repo.url}/commit/{call.revert.sha}"
    for name, url in links.items():
        if address := safe_url(url):
            yield f"    {words.proofs[name] + ':':13}{address}"


def _unknown(review: Review) -> Iterator[str]:
    unknown, judged = review.answers[Answer.UNKNOWN], review.answers.total()
    yield f"Unknown: {unknown} of {_count(judged, 'PR')} ({share(unknown, judged)})"
    for why, pulls in review.unknown:
        cause, cure = cause_and_cure(why)
        yield f"  {len(pulls):4} {cause}: {_numbers(pulls)}"
        yield f"       {cure}"
    if review.expired:
        yield f"  Counted apart, because their logs have expired: {_numbers(review.expired)}"


def _waste(review: Review) -> Iterator[str]:
    waste = review.waste

    def cost(of: Cost) -> str:
        on_gpus = f"{of.gpu_hours:.1f} GPU-hours, " if waste.knows_gpus else ""
        return f"{on_gpus}{of.hours:.1f} runner-hours in {_count(of.reruns, 'rerun')}"

    total = cost(waste.futile) if waste.futile.reruns else "none"
    yield f"Reruns that could not have helped: {total}"
    for name, each in list(waste.by_job.items())[:MOST_JOBS]:
        yield f"  {plain(name, TITLE_LENGTH)}: {cost(each)}"
    if waste.confirming.reruns:
        yield f"  {replay_words().confirming}: {cost(waste.confirming)}"
    if not waste.knows_gpus:
        yield f"  {replay_words().no_gpus}"


def _roles(review: Review) -> Iterator[str]:
    yield f"{replay_words().roles}\n"
    yield jobs_block(review.roles)


def _effects(effects: Effects | None) -> Iterator[str]:
    if not effects:
        return
    yield f"With {plain(effects.path)}: " + (
        _count(len(effects.changes), "change") if effects.changes else replay_words().no_change
    )
    for rule in effects.loose_rules:
        logs = f"{rule.jobs} of the {effects.passing_logs} that were searched"
        yield f"  Warning: the rule {plain(rule.name)} matches passing jobs, {logs}"
        yield "    " + plain(f"{rule.example.name}: {rule.line}", LINE_LENGTH)
        if address := safe_url(rule.example.url):
            yield f"    {address}"
    for glob in effects.unmatched_globs:
        yield f"  Warning: {plain(glob)} in [jobs] matches no job"
    for each in effects.changes:
        what = f"{each.subject} of {each.job}" if each.job else each.subject
        change = plain(f"{what}: {each.before or 'none'} -> {each.after or 'none'}")
        yield f"  {change} in {_numbers(each.pulls, None)}"


def _left_out(review: Review) -> Iterator[str]:
    for number, why in review.left_out.items():
        yield f"#{number} was not replayed. {plain(why)}"
