"""When rules change, stored logs are read again, and nothing is blamed on the change."""

from dataclasses import replace

from drci.store import tables
from tests.bot.stories import (
    MISSING_KEY,
    NO_RETRIES,
    SHAPES,
    check_json,
    commit,
    configure,
    failing_pull,
    flake,
    junit,
    open_pull,
    pytest_log,
    reasons,
    verdicts,
    waive_first,
)
from tests.diagnosis.pairs import miss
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
    pr.ci({"unit": LOG, "docs": MISSING_KEY, "gpu": SHAPES})
    drci.settle()
    assert reasons(pr) == ["absent_on_base", "not_comparable", "fails_on_base"]
    assert "was read by other rules" in summary(pr)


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
    monkeypatch.setattr("drci.bot.jobs.reread.SECONDS_BETWEEN_REREADS", 600)
    pr.ci(jobs)
    drci.settle()
    assert pr.check.conclusion is None
    drci.wait(minutes=30)
    assert verdicts(pr) == ["trunk"]


def test_a_change_of_rules_does_not_widen_a_waiver(drci, repo):
    configure(repo, NO_RETRIES)
    repo.ci({"unit": None})
    waived, alike, gross = (failing_pull(repo, pytest_log(test_a=miss(n))) for n in (8, 70, 600))
    waive_first(drci, repo, waived)
    add_rule(drci, repo)
    for pr in (alike, gross, waived):
        pr.comment("maintainer", "/drci refresh")
        drci.settle()
    assert [verdicts(pr) for pr in (waived, alike, gross)] == [["known"], ["known"], ["new"]]


def test_a_waiver_or_a_flake_whose_log_is_gone_leaves_the_failure_unknown(drci, repo):
    configure(repo, NO_RETRIES)
    flake(repo.ci({"unit": LOG}))
    commit(repo, {"unit": None})
    forget_logs(drci)
    add_rule(drci, repo)
    pr = failing_pull(repo, LOG)
    drci.settle()
    assert reasons(pr) == ["not_comparable"]


def test_failures_that_were_left_out_of_a_report_stay_unexcused(drci, repo):
    errors = {f"test_{n}": "KeyError: 'lr'" for n in range(501)}
    pr = open_pull(repo)
    for run in (repo.start_run("CI", ["unit"]), pr.start_run("CI", ["unit"])):
        run.upload("junit-unit", junit(**errors))
        run.finish("unit", "failure", "running\n")
    add_rule(drci, repo)
    drci.wait(minutes=5)
    assert (verdicts(pr), pr.check.conclusion) == (["unknown", "trunk"], "failure")


def test_a_base_without_a_stored_size_excuses_no_failure_that_has_one(drci, repo):
    log = pytest_log(test_a=miss(8), test_b="KeyError: 'lr'")
    repo.ci({"unit": log})
    forget_logs(drci)
    jobs = drci.bot.store.of(repo.id).jobs
    for job in jobs.on(repo.head()):
        as_released = tuple(replace(failure, occurrences=()) for failure in job.failures)
        jobs.save(replace(job, failures=as_released, rules=""))
    pr = failing_pull(repo, log)
    drci.settle()
    assert reasons(pr) == ["not_comparable", "fails_on_base"]


def test_the_merge_queue_waits_for_logs_to_be_read_again(drci, repo, monkeypatch):
    monkeypatch.setattr("drci.bot.scope.LOGS_REREAD_IN_ONE_TASK", 2)
    jobs = dict.fromkeys("abcde", LOG)
    repo.ci(jobs)
    add_rule(drci, repo)
    entry = open_pull(repo).enqueue()
    entry.ci(jobs)
    drci.wait(minutes=5)
    assert entry.check.conclusion == "success"
