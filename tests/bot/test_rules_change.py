"""When rules change, stored logs are read again, and nothing is blamed on the change."""

from drci.store import tables
from tests.bot.stories import (
    NO_RETRIES,
    SHAPES,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    junit,
    open_pull,
    reasons,
    verdicts,
)
from tests.harness import summary

# The rule makes another line the cause, and so gives the failure another signature.
LOG = "the vocabulary is out of date\nKeyError: 'token'"
RULE = '[[rules]]\nname = "vocab"\ncategory = "test_failure"\npattern = "vocabulary is out of"\n'


def add_rule(drci, repo):
    drci.settle()
    configure(repo, NO_RETRIES + RULE)
    drci.settle()


def forget_logs(drci):
    drci.settle()
    drci.bot.store.database.write(tables.log_chunks.delete())


def test_the_bases_log_is_read_again(drci, repo):
    repo.ci({"unit": LOG})
    add_rule(drci, repo)
    pr = failing_pull(repo, LOG)
    drci.settle()
    [finding] = check_json(pr)["findings"]
    assert (finding["verdict"], finding["text"]) == ("trunk", "the vocabulary is out of date")


def test_without_the_log_a_difference_is_unknown_and_never_new(drci, repo):
    repo.ci({"unit": LOG, "docs": None, "gpu": SHAPES})
    forget_logs(drci)
    add_rule(drci, repo)
    pr = open_pull(repo)
    pr.ci({"unit": LOG, "docs": LOG, "gpu": SHAPES})
    drci.settle()
    assert reasons(pr) == ["absent_on_base", "not_comparable", "fails_on_base"]
    assert "the failure on main was read by other rules" in summary(pr)


def test_a_waiver_and_a_flakes_history_follow(drci, repo):
    configure(repo, NO_RETRIES)
    flaky_log = LOG.replace("date", "order").replace("token", "merge")
    flake(repo.ci({"gpu": flaky_log}), "gpu")
    commit(repo, {"unit": None, "gpu": None})
    earlier = failing_pull(repo, LOG)
    drci.settle()
    [old] = check_json(earlier)["findings"]
    earlier.comment("maintainer", f"/drci known {old['id']} #{repo.open_issue().number}")
    earlier.close()
    add_rule(drci, repo)
    pr = open_pull(repo)
    pr.ci({"unit": LOG, "gpu": flaky_log})
    drci.settle()
    assert reasons(pr) == ["flaky_elsewhere", "waived"]


def test_a_findings_old_id_still_works_in_commands(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    pr = open_pull(repo)
    run = pr.ci({"unit": LOG})
    drci.settle()
    [old] = check_json(pr)["findings"]
    add_rule(drci, repo)
    drci.wait(minutes=5)
    assert check_json(pr)["findings"][0]["id"] != old["id"]

    pr.comment("maintainer", f"/drci known {old['id']} #{repo.open_issue().number}")
    drci.settle()
    assert verdicts(pr) == ["known"]
    pr.comment("maintainer", f"/drci rerun {old['id']}")
    drci.settle()
    assert run.attempt == 2


def test_what_reports_and_annotations_said_is_kept(drci, repo):
    run = repo.start_run("CI", ["unit", "gpu"])
    run.upload("junit-unit", junit(test_b="KeyError: 'lr'"))
    run.finish("unit", "failure", "running\n")
    run.time_out("gpu", "training\n")
    add_rule(drci, repo)
    pr = open_pull(repo)
    run = pr.start_run("CI", ["unit", "gpu"])
    run.upload("junit-unit", junit(test_b="KeyError: 'lr'"))
    run.finish("unit", "failure", "running\n")
    run.time_out("gpu", "training\n")
    drci.settle()
    assert verdicts(pr) == ["trunk", "trunk"]


def test_a_refresh_reads_only_so_many_logs_and_the_next_goes_on(drci, repo, monkeypatch):
    monkeypatch.setattr("drci.bot.scope.LOGS_REREAD_IN_ONE_TASK", 2)
    jobs = dict.fromkeys("abcde", LOG)
    repo.ci(jobs)
    add_rule(drci, repo)
    pr = open_pull(repo)
    drci.settle()
    monkeypatch.setattr("drci.bot.pulls.refresh.SECONDS_BETWEEN_REREADS", 600)
    pr.ci(jobs)
    drci.settle()
    assert verdicts(pr) == ["unknown", "trunk"]
    drci.wait(minutes=30)
    assert verdicts(pr) == ["trunk"]
