"""Finding the commit that broke a cell on main."""

import pytest

from drci.bot.evidence.broken import broken_on
from drci.bot.tasks import Bisect, RunCell
from tests.bot.commanding import (
    ASSERTION,
    BUILD,
    NETWORK,
    OTHER_ASSERTION,
    SUITE,
    end_cell,
    findings,
    finish_cells,
    opened,
    replies,
    repo_with,
    running_cells,
    say,
)
from tests.bot.stories import NO_RETRIES, failing_pull, verdicts
from tests.harness import summary

FIRST_PULL = 101
NO_SUCH_FILE = "ERROR: file or directory not found: tests/test_loss.py\n\nno tests ran in 0.01s"
RANKS = '[suites.sums]\ncommand = "pytest"\ngpus = "{ranks}"\nmatrix = { ranks = [8, 2, 4] }\n'


@pytest.fixture
def drci(start_drci):
    return start_drci(executors="acme/*=actions")


class Main:
    """A branch of squashed pull requests, on which the cells fail from one of them on."""

    def __init__(self, drci, broken_by, config=NO_RETRIES + SUITE, commits=16):
        self.drci, self.broken_by = drci, broken_by
        self.repo = repo_with(drci.github, config)
        self.pulls = {self.repo.head(): FIRST_PULL - 1}
        self.odd = {}
        """By pull request: the logs of the next runs on its commit, where they differ."""
        self.runs = []
        for _ in range(commits):
            self.land()

    def land(self):
        number = FIRST_PULL - 1 + len(self.pulls)
        files = {f"a{number}.py": ""}
        self.pulls[self.repo.push("main", files, f"Change a (#{number})")] = number

    def rewind(self, number, branch="main"):
        self.drci.wait(hours=1)
        self.repo.move(branch, self.repo.git.commits[self.sha(number)], "maintainer")
        self.drci.wait(minutes=2)

    def sha(self, number):
        return next(sha for sha, pull in self.pulls.items() if pull == number)

    def held_up(self, words="", **options):
        pr = opened(self.drci, self.repo, {f"new_{len(self.repo.issues)}.py": ""}, **options)
        say(self.drci, pr, f"/te-ci {words}")
        finish_cells(self.drci, self.repo, head=ASSERTION, base=ASSERTION)
        if verdicts(pr) != ["trunk"]:
            finish_cells(self.drci, self.repo, base=ASSERTION)
        return pr

    def step(self):
        (run,) = running_cells(self.repo)
        number = self.pulls[run.inputs["base"]]
        usual = ASSERTION if number >= self.broken_by else None
        end_cell(run, self.odd[number].pop(0) if self.odd.get(number) else usual)
        self.runs.append(number)
        self.drci.wait(minutes=2)

    def finish(self):
        while running_cells(self.repo):
            self.step()


def bisect(drci, pr, user="maintainer"):
    return say(drci, pr, f"/drci bisect {findings(pr)[0]['id']}", user)


def test_a_maintainer_bisects_and_every_held_up_pull_request_names_the_culprit(drci):
    main = Main(drci, broken_by=106, config='languages = ["en", "zh"]\n' + NO_RETRIES + SUITE)
    pr, other = main.held_up(), main.held_up()
    assert running_cells(main.repo) == []
    assert f"/drci bisect {findings(pr)[0]['id']}" in summary(pr)

    assert bisect(drci, pr) == ""
    assert "drci is bisecting the base with `sums`" in summary(other)
    assert other.check.conclusion == "success"
    assert "already running" in bisect(drci, other)
    for _ in range(2):
        main.step()
    assert "one of 4 commits" in summary(other)
    assert findings(other)[0]["origin"]["pulls"] == [105, 106, 107, 108]
    for _ in range(2):
        main.step()
    assert "that is not confirmed" in summary(other) and "broken on main by" not in summary(other)

    main.finish()
    assert len(main.runs) <= 6
    for each in (pr, other):
        assert "broken on main by #106" in summary(each) and "由 #106 引入" in summary(each)
        assert "@" not in summary(each) and "bisect" not in summary(each)
        assert findings(each)[0]["broken_by"] == {"sha": main.sha(106), "pull": 106}
        assert (findings(each)[0]["bisect"], verdicts(each)) == ("found", ["trunk"])
    (reply,) = replies(pr)
    assert "@maintainer The bisect is done" in reply and "broken on main by #106" in reply
    assert "already known. It was broken on main by #106" in bisect(drci, other)
    (breakage,) = broken_on(drci.bot.store.of(main.repo.id), "main")
    assert (breakage.origin.culprit.pull, breakage.jobs[0].sha) == (106, main.repo.head())


def test_drci_bisects_by_itself_once_and_with_the_cheapest_cell(drci):
    main = Main(drci, broken_by=111, config=RANKS)
    pr = main.held_up()
    main.finish()
    before = len(main.repo.dispatches)
    assert [run.inputs["gpus"] for run in main.repo.dispatches[6:]] == ["2"] * len(main.runs)
    assert "broken on main by #111" in summary(pr) and not replies(pr)

    main.land()
    late = main.held_up("ranks=8")
    assert "broken on main by #111" in summary(late)
    assert len(main.repo.dispatches) == before + 2


def test_a_flaky_failure_is_repeated_and_makes_no_flake_of_a_pull_request(drci):
    main = Main(drci, broken_by=103, config=SUITE)
    main.odd = {108: [None]}
    pr = main.held_up()
    main.finish()
    assert "broken on main by #103" in summary(pr) and main.runs.count(102) > 2
    assert not any("by #109" in version for version in pr.bot_comments[0].versions)
    assert verdicts(main.held_up()) == ["trunk"]
    assert not broken_on(drci.bot.store.of(main.repo.id), "main")[0].is_known_flake


@pytest.mark.parametrize("log", [BUILD, NETWORK, NO_SUCH_FILE])
def test_a_commit_that_cannot_tell_is_skipped(drci, log):
    main = Main(drci, broken_by=103, config=SUITE)
    main.odd = {108: [log] * 9}
    pr = main.held_up()
    main.finish()
    assert "broken on main by #103" in summary(pr) and main.runs.count(108) <= 2


def test_another_tests_failure_does_not_keep_a_commit_from_being_good(drci):
    main = Main(drci, broken_by=109, config=SUITE)
    main.odd = {108: [OTHER_ASSERTION] * 9}
    pr = main.held_up()
    main.finish()
    assert "broken on main by #109" in summary(pr)


def test_the_answer_is_a_range_when_the_commits_before_the_first_bad_one_cannot_tell(drci):
    main = Main(drci, broken_by=107)
    main.odd = {107: [BUILD], 108: [BUILD]}
    pr = main.held_up()
    bisect(drci, pr)
    main.finish()
    assert findings(pr)[0]["origin"]["pulls"] == [107, 108, 109]
    assert findings(pr)[0]["broken_by"] is None
    for text in (summary(pr), replies(pr)[0]):
        assert "one of 3 commits" in text and "fail in another way" in text


def test_a_cell_that_never_passed_has_no_culprit(drci):
    main = Main(drci, broken_by=0, config=SUITE, commits=5)
    pr = main.held_up()
    main.finish()
    assert "fails as far back as drci can look" in summary(pr)
    assert findings(pr)[0]["origin"]["last_good"] is None


def test_a_pass_in_a_pull_request_on_an_older_base_shortens_the_search(drci):
    main = Main(drci, broken_by=118, config=SUITE)
    say(drci, opened(drci, main.repo), "/te-ci")
    finish_cells(drci, main.repo)
    main.land()
    main.land()
    pr = main.held_up()
    assert findings(pr)[0]["origin"]["last_good"] is None
    main.finish()
    assert sorted(main.runs) == [117, 117, 118] and "broken on main by #118" in summary(pr)


def test_a_cause_that_comes_back_is_bisected_again(drci):
    main = Main(drci, broken_by=102, config=SUITE, commits=3)
    pr = main.held_up()
    main.finish()
    main.land()
    say(drci, pr, "/te-ci")
    finish_cells(drci, main.repo)
    for _ in range(3):
        main.land()
    main.broken_by = 106
    late = main.held_up()
    main.finish()
    assert "broken on main by #106" in summary(late)
    assert not any("by #102" in version for version in late.bot_comments[0].versions)


def test_a_commit_that_was_reverted_is_not_blamed_for_a_later_breakage(drci):
    main = Main(drci, broken_by=107, config=SUITE, commits=5)
    main.pulls[main.repo.revert(main.sha(102))] = 106
    for _ in range(2):
        main.land()
    main.odd = {number: [ASSERTION] * 9 for number in range(102, 106)}
    pr = main.held_up()
    main.finish()
    assert "broken on main by #107" in summary(pr)
    assert not any("by #102" in version for version in pr.bot_comments[0].versions)


def test_fixes_that_pass_in_pull_requests_do_not_lead_it_astray(drci):
    main = Main(drci, broken_by=102, config=SUITE, commits=5)
    for _ in range(2):
        say(drci, opened(drci, main.repo), "/te-ci")
        finish_cells(drci, main.repo)
        main.land()
    pr = main.held_up()
    main.finish()
    assert "broken on main by #102" in summary(pr) and len(main.runs) <= 6


def test_a_dependency_that_broke_every_commit_takes_few_runs_and_has_no_culprit(drci):
    main = Main(drci, broken_by=0, config=SUITE, commits=0)
    for _ in range(10):
        say(drci, opened(drci, main.repo), "/te-ci")
        finish_cells(drci, main.repo)
        main.land()
    pr = main.held_up()
    main.finish()
    assert findings(pr)[0]["bisect"] == "no_good_commit" and len(main.runs) <= 7


def test_an_old_pass_on_the_commit_before_is_repeated_before_anyone_is_named(drci):
    main = Main(drci, broken_by=0, commits=1)
    say(drci, opened(drci, main.repo), "/te-ci")
    finish_cells(drci, main.repo, head=OTHER_ASSERTION)
    finish_cells(drci, main.repo)
    drci.wait(days=3)
    main.land()
    pr = main.held_up()
    assert "that is not confirmed" in summary(pr) and bisect(drci, pr) == ""
    main.finish()
    assert not any("broken on main by" in version for version in pr.bot_comments[0].versions)


def test_a_new_bisect_tries_the_commit_that_an_outage_kept_from_the_last(drci):
    main = Main(drci, broken_by=103, config=SUITE, commits=3)
    main.odd = {102: [NETWORK] * 2}
    pr = main.held_up()
    main.finish()
    assert findings(pr)[0]["bisect"] == "cannot_tell"
    bisect(drci, pr)
    main.finish()
    assert "broken on main by #103" in summary(pr)


@pytest.mark.parametrize("branch", ["main", "release/1.0"])
def test_a_forced_push_that_removes_the_failure_ends_it(drci, branch):
    main = Main(drci, broken_by=103, commits=4)
    main.rewind(104, branch)
    pr = main.held_up(base=branch)
    bisect(drci, pr)
    main.rewind(102, branch)
    main.finish()
    (reply,) = replies(pr)
    assert "no longer on the branch" in reply and "since" not in reply and len(main.runs) <= 1
    assert broken_on(drci.bot.store.of(main.repo.id), branch) == []


def test_a_run_is_priced_by_the_cells_passes_too(drci):
    main = Main(
        drci, broken_by=103, config=NO_RETRIES + "gpu_minutes_per_day = 50\n" + SUITE, commits=1
    )
    say(drci, opened(drci, main.repo), "/te-ci")
    finish_cells(drci, main.repo, minutes=60)
    for _ in range(3):
        main.land()
    assert "about 120; left: 50" in bisect(drci, main.held_up())


def test_it_stops_when_the_days_budget_is_spent_and_goes_on_when_asked_later(drci):
    main = Main(drci, broken_by=106, config=NO_RETRIES + "gpu_minutes_per_day = 5\n" + SUITE)
    pr = main.held_up()
    bisect(drci, pr)
    main.finish()
    assert len(main.runs) == 2
    for text in (summary(pr), replies(pr)[0]):
        assert "stopped after 2 runs" in text and "about 2; left: 1" in text
        assert "one of 4 commits" in text
    assert "The bisect ran nothing: too little of the day's GPU budget" in bisect(drci, pr)

    for _ in range(2):
        drci.wait(days=1)
        bisect(drci, pr)
        main.finish()
    assert len(main.runs) == 6 and "broken on main by #106" in summary(pr)


def test_only_a_maintainer_cancels_it_and_it_does_not_start_again_by_itself(drci):
    main = Main(drci, broken_by=106, config=SUITE)
    pr, other = main.held_up(), opened(drci, main.repo)
    assert "nothing to cancel" in say(drci, other, "/drci cancel")
    assert "needs write access" in say(drci, pr, "/drci cancel", "contributor")
    assert say(drci, pr, "/drci cancel") == ""
    drci.reconcile()
    say(drci, pr, "/drci refresh")
    assert running_cells(main.repo) == [] and "it was cancelled" in summary(pr)


def test_a_fix_of_main_ends_it(drci):
    main = Main(drci, broken_by=106, config=SUITE)
    pr = main.held_up()
    (probe,) = running_cells(main.repo)
    main.land()
    drci.sweep()
    (on_tip,) = set(running_cells(main.repo)) - {probe}
    end_cell(on_tip)
    drci.wait(minutes=2)
    assert running_cells(main.repo) == [] and findings(pr)[0]["bisect"] == "fixed"


def test_lost_and_repeated_tasks_change_nothing(drci):
    main = Main(drci, broken_by=106, config=SUITE)
    pr = main.held_up()
    while running_cells(main.repo):
        drci.held_back = (RunCell if len(main.runs) % 2 else Bisect,)
        main.step()
        drci.due, drci.held_back = [], ()
        for _ in range(2):
            drci.reconcile()
    assert len(main.runs) == 6 and "broken on main by #106" in summary(pr)


def test_shadow_mode_runs_nothing(start_drci, drci):
    main = Main(drci, broken_by=106)
    drci.held_back = (Bisect,)
    bisect(drci, main.held_up())
    shadow = start_drci(executors="acme/*=actions", shadow=True)
    shadow.due.append((Bisect(main.repo.id), 0))
    shadow.reconcile()
    assert running_cells(main.repo) == []
    assert shadow.bot.store.of(main.repo.id).jobs.running() == []


def test_each_refusal_says_why(start_drci, drci):
    main = Main(drci, broken_by=102, commits=3)
    pr = main.held_up()
    assert "needs write access" in bisect(drci, pr, "contributor")
    assert "has no finding `nope`" in say(drci, pr, "/drci bisect nope")
    assert "Write it as `/drci bisect FINDING`" in say(drci, pr, "/drci bisect")
    assert "`/drci bisect FINDING`" in say(drci, pr, "/drci help")

    main.repo.ci({"unit": None}, sha=main.sha(101))
    main.repo.ci({"unit": OTHER_ASSERTION})
    own, inherited = failing_pull(main.repo, BUILD), failing_pull(main.repo, OTHER_ASSERTION)
    drci.settle()
    assert "not known to be broken on main" in bisect(drci, own)
    reply = say(drci, inherited, "/drci bisect CI / unit")
    assert "only a matrix cell" in reply and "#102, #103" in reply
    assert "has not allowed this repository's code to run" in bisect(start_drci(), pr)
    assert running_cells(main.repo) == []


def test_of_two_commands_at_once_the_second_does_not_take_over(drci, monkeypatch):
    main = Main(drci, broken_by=102, commits=3)
    first, second = main.held_up(), main.held_up()
    bisect(drci, first)
    with monkeypatch.context() as patch:
        # What its task read, just before the first one wrote.
        patch.setattr("drci.bot.cells.bisect.bisection_of", lambda *_: None)
        assert "already" in bisect(drci, second)
    main.finish()
    assert "The bisect is done" in replies(first)[-1]
