"""A replay as JSON. Its keys are described in docs/hindsight.md."""

import json
from typing import Any

from drci.model import Answer, Job
from drci.report.check import summary_json
from drci.report.markdown import plain, safe_url
from drci.report.replay.jobs_block import KEYS, jobs_block
from drci.report.replay.results import Cost, Effects, Replayed, Review, Standing, WrongCall
from drci.report.replay.wording import cause_and_cure, note_of

SCHEMA = 1
Json = dict[str, Any]


def render_json(review: Review) -> str:
    answers, waste, roles = review.answers, review.waste, review.roles
    reasons = [
        {"reason": why, "pulls": pulls, "remedy": cause_and_cure(why)[1]}
        for why, pulls in review.unknown
    ]
    unknown, judged = answers[Answer.UNKNOWN], answers.total()
    data = {
        "schema": SCHEMA,
        "repository": review.repo.name,
        "note": note_of(review),
        "answers": {answer: answers[answer] for answer in Answer},
        "checked": {
            claim: {"merged": tally.total(), **{each: tally[each] for each in Standing}}
            for claim, tally in review.hindsight.tallies.items()
        },
        "wrong_calls": [_call(review, call) for call in review.hindsight.wrong_calls],
        "unknown": {
            "count": unknown,
            "of": judged,
            "share": round(unknown / judged, 4) if judged else None,
            "reasons": reasons,
        },
        "expired": {"count": len(review.expired), "pulls": review.expired},
        "left_out": [{"pull": n, "why": plain(why)} for n, why in review.left_out.items()],
        "reruns": {
            "futile": _cost(waste.futile),
            "confirming": _cost(waste.confirming),
            "jobs": [{"name": plain(name), **_cost(cost)} for name, cost in waste.by_job.items()],
            "knows_gpus": waste.knows_gpus,
        },
        "roles": {
            **{key: roles.globs[role] for role, key in KEYS.items()},
            "left_out": [plain(name) for name in roles.left_out],
            "toml": jobs_block(roles),
        },
        "config": review.effects and _effects(review.effects),
        "pulls": [_pull(each) for each in review.pulls],
    }
    return json.dumps(data, indent=2)


def _pull(replayed: Replayed) -> Json:
    pull, checked = replayed.summary.pull, summary_json(replayed.summary)
    return {key: value for key, value in checked.items() if key not in ("schema", "truncated")} | {
        "title": plain(pull.title),
        "url": safe_url(pull.url),
        "closed_at": replayed.closed_at.isoformat(),
        "merged_as": pull.merged_as,
        "expired": replayed.expired,
        "unknown_because": replayed.unknown_because,
    }


def _call(review: Review, call: WrongCall) -> Json:
    revert = call.revert
    return {
        "pull": call.pull.number,
        "url": safe_url(call.pull.url),
        "kind": call.claim,
        "outcome": call.outcome,
        "certain": call.caveat is None,
        "caveat": call.caveat,
        "finding": call.finding and call.finding.id,
        "verdict": call.finding and call.finding.verdict,
        "text": call.failure and plain(call.failure.text),
        "job": _job(call.job),
        "before": _job(call.before),
        "after": _job(call.after),
        "revert": revert and {"sha": revert.sha, "url": f"{review.repo.url}/commit/{revert.sha}"},
    }


def _job(job: Job | None) -> Json | None:
    return {"name": plain(job.name), "url": safe_url(job.url), "sha": job.sha} if job else None


def _cost(cost: Cost) -> Json:
    hours = {"hours": round(cost.hours, 2), "gpu_hours": round(cost.gpu_hours, 2)}
    return {"count": cost.reruns, **hours}


def _effects(effects: Effects) -> Json:
    return {
        "path": effects.path,
        "changes": [
            {
                "what": each.subject,
                "job": each.job and plain(each.job),
                "before": each.before,
                "after": each.after,
                "pulls": each.pulls,
            }
            for each in effects.changes
        ],
        "rules_matching_passing_jobs": [
            {"rule": r.name, "jobs": r.jobs, "example": _job(r.example), "line": plain(r.line)}
            for r in effects.loose_rules
        ],
        "passing_logs": effects.passing_logs,
        "unmatched_globs": effects.unmatched_globs,
    }
