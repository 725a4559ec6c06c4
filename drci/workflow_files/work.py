"""Whether a job tests the code. It does, unless every one of its steps is known not to."""

from dataclasses import replace

from drci.workflow_files import known, steps
from drci.workflow_files.declared import Work
from drci.workflow_files.document import Table, items, scalars, table, text
from drci.workflow_files.steps import Does, Setting


def work_of(job: Table, workflow: Table) -> Work:
    all_steps = [table(step) for step in items(job.get("steps"))]
    setting = _setting(job, workflow, all_steps)
    deeds: set[Does] = set()
    for step in all_steps:
        deeds |= steps.deeds_of(step, setting)
        if Does.UNKNOWN in deeds:
            return Work.TESTS
        if steps.reads_results(step):
            setting = replace(setting, follows_results=True)
    if Does.COLLECT in deeds:
        return Work.GATE if setting.has_needs else Work.TESTS
    if Does.CHORE in deeds:
        return Work.CHORE
    if not any("run" in step for step in all_steps):
        return Work.TESTS
    # It only works out what other jobs are to do.
    if job.get("outputs"):
        return Work.CHORE
    return Work.GATE if setting.has_needs else Work.TESTS


def _setting(job: Table, workflow: Table, all_steps: list[Table]) -> Setting:
    env = "\n".join(scalars(job.get("env")))
    return Setting(
        shell=_shell(job) or _shell(workflow),
        has_needs=bool(job.get("needs")),
        has_files="container" in job
        or any(steps.is_one_of(steps.action_of(s), known.FETCHING_ACTIONS) for s in all_steps),
        condition_reads_results=steps.condition_reads_results(text(job.get("if"))),
        env_has_results=steps.mentions_results(env),
        env_has_paperwork=steps.mentions_paperwork(env),
    )


def _shell(owner: Table) -> str:
    return text(table(table(owner.get("defaults")).get("run")).get("shell"))
