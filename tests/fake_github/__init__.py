"""A stateful stand-in for GitHub on loopback: REST, signed webhooks and git.

    with FakeGitHub(tmp_path) as github:
        github.webhook_url = "http://127.0.0.1:8000/webhook"
        repo = github.create_repo("acme/trainer", files={"a.py": "x = 1"})
        repo.ci({"unit": None})                       # the base passes
        pr = repo.open_pull({"a.py": "x = 2"})        # by `contributor`, from a fork
        pr.ci({"unit": "the log of a failure"})
        pr.comment("maintainer", "/drci rerun")
        github.flush()                                # every webhook has been answered

FakeGitHub(folder, enterprise=False, record=False); `enterprise` puts the API under /api/v3.
    Settings    url, web_url, app_id, private_key, webhook_secret, client_id, client_secret,
                bot_login, app.permissions and app.events (change them at will;
                repo.installation.permissions are those that its owner has accepted, if fewer);
                rerun_takes_cancelled (whether "re-run failed jobs" does), most_jobs_per_page
                (a larger page of a run's jobs is a 502), quota_left (while no limit is enforced),
                most_runs_found (by a search with any filter)
    Tokens      token_for(user), actions_token(repo, permissions), expire_tokens()
    Time        now(), advance(delta). Tokens and signed URLs live by real time.
    Webhooks    webhook_url, or on_webhook(event, guid, body, headers), called on another thread;
                flush(), hold_webhooks(), held, deliver(delivery), drop_webhooks(),
                resume_webhooks(); deliveries has every event, sent or not, with its payload
    Calls       requests, and downloads from storage: (method, path, status)
    Faults      fail(method, path_regex, status, times, after_effect=, headers=, message=, delay=),
                rate_limit("primary" or "secondary"), chaos(rate, seed, wait)
    Limits      limits.enforced = True counts and enforces the primary and secondary rate limits, by
                now(); limits.refused lists the calls that met one
    Browser     the cookie USER_COOKIE, or else browser_user, names who is signed in to GitHub
    circleci    url, token, job(repo, sha, name, log), start(...).finish(log), builds, reruns,
                tokens (all that it was sent)
    Other CI    buildkite, gitlab, jenkins and azure, which pipelines.py describes

Repo: `maintainer` has write access and `contributor` read.
    id, full_name, clone_url, head(branch), grant(user, role), rename(name), install(),
    uninstall(), suspend(), push(branch, files, message), revert(sha), open_issue(), open_pull(),
    open_stack(files, files...), start_run(name, jobs, branch, event, sha), ci(results),
    status(), check_run(), checks_on(sha), dispatches, mergeable_lag (reads that answer null),
    require_checks(names, branch, by="protection" or "ruleset"), disable_workflow(name),
    trigger(event, branch)
Pull request
    number, head, push(files), update_branch(), set_draft(), retarget(base), close(), reopen(),
    merge(), rebase(), land() (ghstack), copy() (to pull-request/N), enqueue() (a merge group, with
    head, ci(), trigger(), check, destroy()), start_run(), ci(), trigger(), comment(user, body),
    comments, bot_comments, check, checks, press(identifier, user)
Issue (in repo.issues, by number; repo.has_issues = False turns them off)
    number, title, body, author, state, changes, close(), reopen(), delete()
Comment: id, user, body, versions, reactions, edit(body), delete()
Check run: status, conclusion, title, summary, text, actions, annotations, rerequest()
Run
    finish(job, conclusion, log, annotations, skipped_steps=), lose_runner(job), time_out(job),
    never_acquired(job), wait_out_runner(job), add_job(job), add_check(name, conclusion),
    approve(), cancel(), rerun("failed", "all" or jobs), upload(name, files), expire(), attempt,
    upload_unzipped(path, content),
    jobs (by name, as it was before GitHub cut it), running (names), inputs, title
Options of start_run and ci
    labels, runner, minutes, needs={job: [jobs]}
    may_fail=[jobs]     `continue-on-error`: the job fails, and the run does not
    fail_fast=[jobs]    when one of them fails, the others that still run are cancelled
    approval=True       no jobs until approve() or a rerun of all starts them, as attempt 2
    checkout=sha        what the jobs check out, if that is not the run's own commit
    title=              with `run-name` in the workflow's file, the run's name too

start_run and ci run the jobs that they are given. trigger() starts the runs that the workflow
files call for, and returns them. It follows events, branch and path filters, matrices, local
reusable workflows, `runs-on`, `continue-on-error` and `fail-fast`. A job starts when its `needs`
have ended, so finish jobs until `run.running` is empty. If one of them did not succeed, the job is
skipped, unless its `if` has always() or !cancelled(). Nothing else in an `if` is read: finish the
job as "skipped" yourself. trigger() takes runner=, minutes= and approval=.

A check that a workflow's token creates is listed among the jobs of the commit's oldest run, in
this attempt and later ones. It is not in `run.jobs`.

Timestamps have whole seconds, so each attempt of a run starts a second after the one before it,
even if that is ahead of now(). Comments are always stamped with now(). Closing or merging a pull
request moves now() past every job that has ended, and then on to the next second.

Where GitHub's behaviour is not documented, the stand-in takes the awkward side: carried-over jobs
send webhooks, a completed check silently stays completed, and a missing log redirects to a 404.
It has no GraphQL, tags, labels, reviews or `git push`, follows no renames in merges, does not
limit concurrent requests, and sends `check_suite` only when one is re-requested.

To check answers and webhooks against GitHub's OpenAPI descriptions, pass `record=True` and give
`github.recording` to `spec.problems`. For a whole test run, set FAKE_GITHUB_RECORD to a folder,
then run `python -m tests.fake_github.spec FOLDER DESCRIPTIONS`.
"""

from tests.fake_github.api.browser import USER_COOKIE
from tests.fake_github.hub import FakeGitHub
from tests.fake_github.web import Refusal

__all__ = ["USER_COOKIE", "FakeGitHub", "Refusal"]
