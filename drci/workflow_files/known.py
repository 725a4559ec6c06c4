"""Actions and commands that are known not to test the code. Any other might."""

# Globs over `owner/name` in lower case.
GATE_ACTIONS = (
    "*/alls-green",
    "*/are-we-good",
)
# These tell later steps how the run went, and never fail for it.
STATUS_ACTIONS = ("*/workflow-conclusion-action", "martialonline/workflow-status")
FETCHING_ACTIONS = ("actions/checkout", "actions/download-artifact", "actions/cache*")
QUIET_ACTIONS = (
    *FETCHING_ACTIONS,
    *STATUS_ACTIONS,
    "actions/configure-pages",
    "actions/create-github-app-token",
    "actions/setup-*",
    "actions/upload-artifact",
    "actions/upload-pages-artifact",
    "astral-sh/setup-uv",
    "aws-actions/configure-aws-credentials",
    "docker/login-action",
    "nv-gha-runners/get-pr-info",
    "peter-evans/find-comment",
    "step-security/harden-runner",
    "tibdex/github-app-token",
)
CHORE_ACTIONS = (
    "*/drci",
    # Labels, greetings and triage
    "*/*labeler*",
    "*/*auto-assign*",
    "actions-ecosystem/action-*-labels",
    "actions/add-to-project",
    "actions/first-interaction",
    "actions/stale",
    "dessant/lock-threads",
    "pascalgn/size-label-action",
    # Paperwork
    "*/*dco-check*",
    "*/*pr-title*",
    "*/*required-labels*",
    "amannn/action-semantic-pull-request",
    "cla-assistant/github-action",
    "contributor-assistant/github-action",
    "dangoslen/changelog-enforcer",
    "tim-actions/dco",
    "tim-actions/get-pr-commits",
    "wagoid/commitlint-github-action",
    # Choosing what runs, and merging
    "*/changed-files",
    "*/paths-filter",
    "dependabot/fetch-metadata",
    "fkirc/skip-duplicate-actions",
    "hmarr/auto-approve-action",
    "pascalgn/automerge-action",
    "peter-evans/enable-pull-request-automerge",
    "styfle/cancel-workflow-action",
    # Notifications
    "8398a7/action-slack",
    "dawidd6/action-send-mail",
    "marocchino/sticky-pull-request-comment",
    "peter-evans/create-or-update-comment",
    "rtcamp/action-slack-notify",
    "slackapi/slack-github-action",
    "thollander/actions-comment-pull-request",
    # Publishing what is already built
    "*/release-please-action",
    "actions/create-release",
    "actions/deploy-pages",
    "jamesives/github-pages-deploy-action",
    "ncipollo/release-action",
    "peaceiris/actions-gh-pages",
    "pypa/gh-action-pypi-publish",
    "release-drafter/release-drafter",
    "softprops/action-gh-release",
)

# Regular expressions for the first words of a command.
QUIET_COMMANDS = (
    "echo|printf|true|:|set|shopt|export|local|declare|readonly|unset|read|mapfile|shift",
    "for|case|break|continue|sleep|date|tee|tr|(exit|return) 0",
    "gh (run view|pr view|pr diff)",
    "git (fetch|rev-parse|merge-base|log|config|diff( .*)? --name-only)",
)
CHECKING_COMMANDS = (r"exit|return|false|test|\[|\[\[|\(\(",)
TEXT_COMMANDS = ("cat|jq|grep|sed|awk|cut|sort|uniq|wc|head|tail",)
CHORE_COMMANDS = (
    "gh (issue|label|release|cache)",
    "gh pr (comment|edit|merge|review|close|ready)",
    "(python3? -m )?pip3? install( -U| --upgrade)? twine$",
    r"(python3? -m )?twine upload|uv publish|docker push|git push|git tag",
    r"curl .*(hooks\.slack\.com|(slack|discord|teams)_webhook)\S*",
)
