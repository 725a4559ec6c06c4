"""A job in any CI system, whose last step is `drci report`."""

import re
import subprocess

from tests.adoption.user import environment, invoke, operator_environment

CI_VARIABLES = re.compile(r"BUILDKITE|GITLAB_CI|JENKINS_URL|TF_BUILD|SLURM_")
PASSED = "9 passed in 3.20s"


class Job:
    """A job's last step, in a folder that is no checkout."""

    def __init__(self, github, drci, repo, folder):
        self.github, self.drci, self.repo, self.folder = github, drci, repo, folder
        self.token = self.operate().stdout.strip()

    def operate(self, *options, repo=None):
        settings = self.drci.bot.settings
        env = operator_environment(self.github, self.folder, data_dir=settings.data_dir)
        return invoke(env, "token", (repo or self.repo).full_name, *options)

    def environment(self, **variables):
        own = {"DRCI_URL": self.drci.url, "DRCI_TOKEN": self.token, "DRCI_TIME_SCALE": 0.001}
        inherited = {k: v for k, v in environment(self.github).items() if not CI_VARIABLES.match(k)}
        return inherited | {name: str(value) for name, value in (own | variables).items()}

    def run(self, *arguments, files=None, **variables):
        for name, content in (files or {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)
        self.drci.wait(seconds=5)
        result = invoke(self.environment(**variables), "report", *arguments, *(files or ()))
        self.drci.settle()
        return result

    def send(self, sha, log=None, *options, name="gpu", files=None, **variables):
        status, files = "failed" if log else "passed", {"job.log": log or PASSED} | (files or {})
        arguments = "--job", name, "--status", status, "--sha", sha, *options
        return self.run(*arguments, files=files, **variables)

    def stored(self, sha):
        return self.drci.bot.store.of(self.repo.id).jobs.on(sha)


def git(folder, *arguments, author="someone"):
    who = "-c", f"user.name={author}", "-c", "user.email=someone@example.test"
    ran = subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)
    return ran.stdout.decode().strip()


def check_out(repo, folder, ref):
    git(folder, "init", "-q")
    git(folder, "fetch", "-q", str(repo.git.path), "+refs/*:refs/remotes/origin/*")
    git(folder, "checkout", "-q", ref)
