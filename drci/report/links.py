"""Where the links of a comment lead."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from drci.model import Finding, Job, Pointer, Provider, Pull, Repo
from drci.report.markdown import safe_url

SIGN_IN_CALLBACK = "/sign-in/callback"


@dataclass(frozen=True)
class Links:
    """Addresses of the service's pages. None means that there is nowhere to link to."""

    public_url: str | None = None

    def repo(self, repo: Repo) -> str | None:
        return self._page(repo)

    def pull(self, repo: Repo, pull: Pull) -> str | None:
        return self._page(repo, "pulls", pull.number)

    def rerun(self, repo: Repo, pull: Pull, finding: Finding) -> str | None:
        """The confirmation page, or without a public URL the job in its own CI system."""
        if page := self._page(repo, "pulls", pull.number, "rerun", finding.id):
            return f"{page}?sha={pull.head_sha}"
        return safe_url(finding.jobs[0].url) if finding.jobs else None

    def diagnosis(
        self, repo: Repo, job: Job, finding: Finding | None = None, pull: Pull | None = None
    ) -> str | None:
        """A job may have several failures, and its commit may be the head of two pull requests."""
        if (page := self._page(repo, "jobs", job.key)) is None:
            return None
        query = {
            "failure": finding and signatures_in(job, finding)[0],
            "pull": pull and pull.number,
        }
        return with_query(page, **query)

    def log(self, repo: Repo, job: Job) -> str | None:
        """The full log: the one that drci keeps, or else the job's page in its own CI system."""
        is_only_here = job.provider == Provider.CELL or (job.log_was_sent and not job.url)
        kept = self._page(repo, "jobs", job.key, "log") if is_only_here else None
        return kept or safe_url(job.url)

    def line(self, repo: Repo, pull: Pull, at: Pointer) -> str:
        return f"{repo.url}/blob/{pull.head_sha}/{quote(at.path)}#L{at.line}"

    def _page(self, repo: Repo, *parts: str | int) -> str | None:
        if self.public_url is None:
            return None
        path = [quote(str(part), safe="") for part in ("repos", repo.id, *parts)]
        return "/".join([self.public_url.rstrip("/"), *path])


def signatures_in(job: Job, finding: Finding) -> list[str]:
    """Those of the job's failures that the finding stands for. An older release did not say."""
    own = [signature for key, signature in finding.struck if key == job.key]
    return own or list(dict.fromkeys([finding.failure.signature, *finding.signatures]))


def with_query(page: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{page}?{urlencode(given)}".removesuffix("?")
