"""Pull requests, and the ways in which they reach their base."""

from collections import Counter

from tests.fake_github import payloads
from tests.fake_github.git import merge_files
from tests.fake_github.story import atomic, triggers, workflows
from tests.fake_github.story.issues import Issue
from tests.fake_github.story.runs import Run, play
from tests.fake_github.web import Refusal


class Pull(Issue):
    is_pull = True

    def __init__(self, repo, title, body, author, head_repo, branch, base, draft):
        super().__init__(repo, title, body, author)
        self.head_repo, self.branch, self.base, self.draft = head_repo, branch, base, draft
        self.merged_as, self.merged_by, self.brought = None, None, []
        self._merges, self._asked = {}, Counter()
        self._follow_branch()
        self._announce("opened", author)

    @property
    def head(self):
        return self.tip.sha

    @property
    def checks(self):
        return self.repo.checks_on(self.head)

    @property
    def check(self):
        return next(reversed(self.checks), None)

    def _announce(self, action, sender, **fields):
        self.updated_at = self.github.now()
        body = payloads.issues.pull_in_full(self, mergeable=None)
        self.repo.emit(
            "pull_request", action, sender, number=self.number, pull_request=body, **fields
        )

    def _follow_branch(self):
        # As on GitHub, `base.sha` stays where it was at the last push, however the base moves.
        self.tip, self.base_tip = self.head_repo.tip(self.branch), self.repo.tip(self.base)
        self.repo.git.set_ref(f"refs/pull/{self.number}/head", self.tip)

    def synchronize(self, sender):
        before = self.head
        self._follow_branch()
        self._announce("synchronize", sender, before=before, after=self.head)

    def _merged_files(self, onto, since=None):
        return merge_files((since or self.tip.merge_base(onto)).files, onto.files, self.tip.files)

    def _commit_onto(self, onto, parents, message, author, since=None):
        if (files := self._merged_files(onto, since)) is None:
            raise Refusal(409, "Merge conflict")
        return self.repo.commit(files, parents, message, author)

    def test_merge(self):
        """The merge with the base as it is now, or None if they conflict."""
        base = self.repo.tip(self.base)
        if (base, self.tip) not in self._merges:
            merge, message = None, f"Merge {self.head} into {base.sha}"
            if (files := self._merged_files(base)) is not None:
                merge = self.repo.commit(files, [base, self.tip], message, self.author)
            self._merges[base, self.tip] = merge
            self.repo.git.set_ref(f"refs/pull/{self.number}/merge", merge)
        return self._merges[base, self.tip]

    def ask_mergeable(self):
        """None for the first `repo.mergeable_lag` askings after either side moves."""
        pair = self.repo.tip(self.base), self.tip
        self._asked[pair] += 1
        if self.state == "closed" or self._asked[pair] <= self.repo.mergeable_lag:
            return None
        return self.test_merge() is not None

    def push(self, files=None, message="Address the review"):
        return self.head_repo.push(self.branch, files, message, self.author)

    @atomic
    def update_branch(self):
        """Merge the base into the head."""
        base = self.repo.tip(self.base)
        merge = self._commit_onto(base, [self.tip, base], f"Merge {self.base}", self.author)
        return self.head_repo.move(self.branch, merge, self.author)

    @atomic
    def set_draft(self, draft):
        self.draft = draft
        self._announce("converted_to_draft" if draft else "ready_for_review", self.author)

    @atomic
    def retarget(self, base):
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_tip.sha}}}
        self.base = base
        self._follow_branch()
        self._announce("edited", self.author, changes=changes)

    @atomic
    def close(self, by=None):
        """It gets a second of its own, so that timestamps tell what came before it."""
        clock = self.github.clock
        clock.go_past(*(job.completed_at for job in self.repo.jobs.values() if job.completed_at))
        super().close()
        self._announce("closed", by or self.author)
        clock.go_past()

    @atomic
    def reopen(self):
        if self.merged_as:
            raise Refusal(422, "A merged pull request cannot be reopened")
        super().reopen()
        self._follow_branch()
        self._announce("reopened", self.author)

    @atomic
    def merge(self, by="maintainer", squash=True):
        base = self.repo.tip(self.base)
        if squash:
            parents, message = [base], f"{self.title} (#{self.number})"
        else:
            parents, message = [base, self.tip], f"Merge pull request #{self.number}"
        return self.merge_as(self._commit_onto(base, parents, message, self.author), by)

    @atomic
    def rebase(self, by="maintainer"):
        """Merges it with a new commit for each of its own, under the same message."""
        onto = self.repo.tip(self.base)
        for commit in self.tip.since(onto):
            files = merge_files(commit.parents[0].files, onto.files, commit.files)
            onto = self.repo.commit(files, [onto], commit.message, commit.author)
        return self.merge_as(onto, by)

    def merge_as(self, commit, by):
        self.merged_as, self.merged_by = commit, by
        self.brought = commit.since(self.repo.tip(self.base))
        self.repo.move(self.base, commit, by)
        self.close(by)
        return commit.sha

    @atomic
    def land(self, by="maintainer"):
        """As ghstack does: a commit on the default branch closes it, unmerged."""
        trunk, since = self.repo.tip(), self.tip.merge_base(self.repo.tip(self.base))
        message = f"{self.title} (#{self.number})\n\nPull Request resolved: {self.html_url}"
        commit = self._commit_onto(trunk, [trunk], message, self.author, since)
        self.repo.move(self.repo.default_branch, commit, by)
        self.close(by)
        return commit.sha

    @atomic
    def copy(self):
        """As copy-pr-bot does: push the head to `pull-request/<N>`, and return that name."""
        self.repo.move(f"pull-request/{self.number}", self.tip, "copy-pr-bot[bot]")
        return f"pull-request/{self.number}"

    @atomic
    def enqueue(self):
        base = self.repo.tip(self.base)
        message = f"{self.title} (#{self.number})"
        return MergeGroup(self, base, self._commit_onto(base, [base], message, self.author))

    @atomic
    def start_run(self, name="CI", jobs=("test",), event="pull_request", **options):
        if not (merge := self.test_merge()):
            raise Refusal(409, "A conflicting pull request starts no workflow")
        options = {"actor": self.author, "subject": self.title, "checkout": merge, **options}
        options |= {"source": self.head_repo}
        workflow = workflows.named(self.repo, name)
        return Run(self.repo, workflow, jobs, event, self.tip, self.branch, **options)

    @atomic
    def ci(self, results, name="CI", **options):
        """A whole run: job name to the log of its failure, or to None for a pass."""
        return play(self.start_run(name, list(results), **options), results)

    @atomic
    def trigger(self, **options):
        """Start the runs that the workflow files call for when it is opened or pushed to."""
        return triggers.on_pull(self, options)

    def press(self, identifier, user):
        self.check.press(identifier, user)


class MergeGroup:
    SENDER = "github-merge-queue[bot]"

    def __init__(self, pull, base, commit):
        self.pull, self.repo, self.github = pull, pull.repo, pull.github
        self.base_tip, self.tip, self.head = base, commit, commit.sha
        self.branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{base.sha}"
        self.repo.move(self.branch, commit, self.SENDER)
        self._announce("checks_requested")

    def _announce(self, action, **fields):
        group = payloads.issues.merge_group(self)
        self.repo.emit("merge_group", action, self.SENDER, merge_group=group, **fields)

    @property
    def check(self):
        return next(reversed(self.repo.checks_on(self.head)), None)

    def start_run(self, name="CI", jobs=("test",), **options):
        return self.repo.start_run(name, jobs, self.branch, "merge_group", **options)

    def ci(self, results, name="CI", **options):
        return self.repo.ci(results, name, branch=self.branch, event="merge_group", **options)

    @atomic
    def trigger(self, **options):
        return triggers.on_merge_group(self, options)

    @atomic
    def destroy(self, reason="dequeued"):
        """The reason is "merged", "invalidated" or "dequeued"."""
        if reason == "merged":
            self.pull.merge_as(self.tip, self.SENDER)
        self._announce("destroyed", reason=reason)
        self.repo.move(self.branch, None, self.SENDER)
