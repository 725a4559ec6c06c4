"""Hindsight on the App's own verdicts, on the repository's page."""

from datetime import timedelta

from drci.history.hindsight import loading
from tests.harness import wait_for
from tests.hindsight.stories import BUG, CONFIG, OTHER, Project
from tests.pages.stories import repository_page, text_of


def card_of(project):
    return text_of(repository_page(project.drci, project.repo), "hindsight")


def test_the_page_checks_the_verdicts_that_were_given_before_the_merge(
    github, start_drci, either_database
):
    project = Project(github, start_drci(database_url=either_database))
    project.on_main()
    assert card_of(project).endswith("No merged pull request has a verdict to check.")
    project.merge(OTHER)
    project.on_main()
    project.repo.revert(project.close(project.open(None), "land"))
    project.on_main()
    project.merge(BUG, None)
    project.on_main(BUG, BUG)
    project.open(OTHER)

    card = card_of(project)
    assert "Excuses that hindsight refutes #3 Change 3" in card
    assert "Blame that hindsight refutes #1 Change 1" in card
    assert "#2 Change 2 The PR was reverted." in card and "#4" not in card
    for closed in project.closed:
        stored = project.data.pulls.summary(closed.summary.pull.number)
        assert [f.reason for f in stored.findings] == [f.reason for f in closed.summary.findings]

    github.advance(timedelta(days=31))
    assert "#3" not in card_of(project)


def test_a_merged_pull_request_is_not_excused_by_what_it_did_to_the_base(project):
    pr = project.open(BUG)
    project.close(pr)
    project.on_main(BUG)
    pr.comment("maintainer", "/drci refresh")
    assert card_of(project).endswith("Blamed Merged 1 Held 1")


def test_the_page_reads_only_the_newest_pull_requests(project, monkeypatch):
    monkeypatch.setattr(loading, "MOST_JOBS", 2)
    for _ in range(3):
        project.merge(BUG)
        project.on_main()
    card = card_of(project)
    assert "Merged 2 Refuted 2" in card and "#3" in card and "#1" not in card


def test_it_speaks_chinese(github, drci):
    project = Project(github, drci, 'languages = ["zh"]\n' + CONFIG)
    project.repo.revert(project.merge(None))
    wait_for(lambda: "该 PR 已被回滚" in card_of(project))
