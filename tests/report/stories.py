"""Summaries to render, and a real GitHub-flavoured renderer to look at them with."""

import json
import re
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from drci.model import (
    Answer,
    Category,
    Cell,
    Failure,
    Finding,
    Job,
    Provider,
    Pull,
    Reason,
    Remedy,
    Repo,
    Status,
    Summary,
    Text,
    Verdict,
)
from drci.report.links import Links
from drci.report.style import Style
from drci.verdict import conclude

HEAD, BASE = "eaa2897" + "1" * 33, "7b4a766" + "2" * 33
REPO = Repo(7, "acme/engine", "https://github.example/acme/engine", "main", private=False)
PULL = Pull(12, "Faster hook", "contributor", f"{REPO.url}/pull/12", HEAD, "hook", "main")
SERVICE = "https://drci.example"
STYLE = Style(["en"], "te-ci", Links(SERVICE))
NO_URL = replace(STYLE, links=Links(None))
BOTH = replace(STYLE, languages=["zh", "en"])

OVERFLOW = Failure(
    Category.PRECISION_OVERFLOW,
    "Greatest absolute difference: inf at index (0,) (up to 1e-05 allowed)",
    signature="overflow",
    cause="overflow",
    line=28,
    rank=1,
    tests=("tests/test_compression.py::test_large_gradients",),
    title=Text("fp16 overflow", "fp16 溢出"),
    explanation=Text("The result is inf, and fp16 ends at 65,504.", "结果为 inf。"),
    advice=Text("Divide by the world size first.", "请先除以 world size。"),
)


def job(name="CI / test", status=Status.FAILED, **fields):
    key = "-".join(re.findall(r"[a-z0-9]+", name.lower()))
    fields = {"url": f"{REPO.url}/job/{key}", **fields}
    return Job(key, name, Provider.ACTIONS, status, **fields)


def cell(status=Status.FAILED, axes=(("dtype", "fp16"), ("ranks", "2")), **fields):
    point = Cell("compression", axes)
    return replace(job(point.name, status, cell=point, url=None, **fields), provider=Provider.CELL)


def finding(failure=OVERFLOW, jobs=None, **fields):
    new = Finding(
        id="a1b2c3d",
        failure=failure,
        signatures=(failure.signature,),
        jobs=(job(),) if jobs is None else tuple(jobs),
        verdict=Verdict.NEW,
        reason=Reason.ABSENT_ON_BASE,
        excused=False,
        remedy=Remedy.SAME_COMMIT,
    )
    return replace(new, **fields)


def trunk(**fields):
    excuse = {"verdict": Verdict.TRUNK, "reason": Reason.FAILS_ON_BASE, "excused": True}
    return finding(**{"id": "trunk", "remedy": Remedy.NOTHING, **excuse, **fields})


def likely_flaky(**fields):
    doubt = {"verdict": Verdict.FLAKY, "reason": Reason.FLAKY_ELSEWHERE, "flakes": 7, "runs": 212}
    return finding(**{"id": "flaky", **doubt, **fields})


def unknown(**fields):
    doubt = {"verdict": Verdict.UNKNOWN, "reason": Reason.NO_BASE_RESULT}
    return finding(**{"id": "unknown", **doubt, **fields})


def summary(answer, *findings, others=(), **fields):
    jobs = {job.name: job for finding in findings for job in finding.jobs}
    jobs |= {job.name: job for job in others}
    running = answer is Answer.RUNNING
    made = Summary(REPO, PULL, BASE, answer, running, tuple(jobs.values()), findings)
    made = replace(made, **fields)
    concluded = conclude(made.jobs, made.findings, made.running, made.held_as_stale is not None)
    return replace(made, conclusion=concluded.conclusion)


def green(**fields):
    return summary(Answer.CLEAR, **{"others": [job("CI / lint", Status.PASSED)], **fields})


@dataclass
class Page(HTMLParser):
    """What a reader gets. `prose` is the text in which GitHub makes mentions and references."""

    text: str = ""
    unfolded: str = ""
    prose: str = ""
    links: list = field(default_factory=list)
    tags: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    inside: list = field(default_factory=list)

    def __post_init__(self):
        super().__init__()

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        if tag not in ("br", "hr"):
            self.inside.append(tag)
        if tag == "a":
            self.links.append(dict(attrs)["href"])

    def handle_endtag(self, tag):
        assert tag in ("br", "hr") or self.inside.pop() == tag

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.text += data
        if self.inside.count("details") <= self.inside.count("summary"):
            self.unfolded += data
        self.prose += " " if {"code", "a"} & set(self.inside) else data

    @property
    def headline(self):
        return self.text.strip().splitlines()[0]


def html(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)


def read(markdown):
    page = Page()
    page.feed(html(markdown))
    page.close()
    assert not page.inside
    return page


def json_in(check):
    """What a merge bot does: take the fenced block out of the check's text."""
    return json.loads(re.search(r"```json\n(.*?)```", check.text, re.DOTALL)[1])
