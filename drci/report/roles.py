"""The role of each job, and why, for `drci pr --roles` and `drci doctor --roles`."""

from drci.model import Job, Role, Summary
from drci.report.markdown import plain
from drci.report.templates import phrases


def role_line(job: Job) -> str:
    say = phrases("en")
    role = say.roles["chore" if job.is_chore and job.role is Role.REQUIRED else job.role]
    return f"{plain(job.name)}: {role} ({say.role_sources[job.role_source]})"


def role_lines(summary: Summary) -> list[str]:
    waits = phrases("en").waits
    return [
        *map(role_line, summary.jobs),
        *(f"{plain(name)} / *: still running" for name in summary.running_workflows),
        *(f"{plain(each.name)}: awaited ({waits[each.why]})" for each in summary.awaited),
        *(f"{plain(glob)}: this glob of [jobs] matches no job" for glob in summary.unmatched_globs),
    ]
