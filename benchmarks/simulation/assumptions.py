"""Every rate of the simulation. They are assumptions, not measurements, and are never tuned."""

# A repository. drci is installed on its first day, so it starts with no history.
PULLS_PER_REPOSITORY = 200
AUTHORS = ("ada", "bo", "chen", "dara", "eli", "femi")
NIGHTLY_EVERY_HOURS = 24

# Pull requests. One is opened each hour, and main moves on while its jobs wait for runners.
KINDS = {"innocent": 54, "docs only": 6, "plain": 18, "in a flaky test": 6, "like infra": 6}
HOURS_UNTIL_TESTED = (0, 0, 0, 1, 2, 5)
ADDS_A_TEST_FILE = 0.25
# Of the regressions that are opened on a broken main, those that spread its failure or hide by it.
REGRESSION_MEETS_THE_BREAKAGE = 0.5
# A check that still waits this long after its last job has ended is left waiting.
PATIENCE_HOURS = 6

# Tests. A fault strikes in this many of its suite's settings, or in all if there are fewer.
SETTINGS_STRUCK = (1, 2, 4)
FLAKE_RATES = (0.01, 0.01, 0.02, 0.03, 0.05, 0.10)

# Machines. A host changes by the hour; the others are chances for each job.
HOSTS = 40
HOST_TURNS_BAD, HOST_IS_REPAIRED = 0.0004, 0.02
BAD_HOST_FAILS = 0.5
NETWORK_FAILS = 0.005
LOG_IS_LOST = 0.02

# Main. It breaks and is mended by the hour, through commits that no pull request tested.
MAIN_BREAKS, MAIN_IS_MENDED, MENDED_BY_REVERT = 0.03, 0.15, 0.5
BREAKAGE_STOPS_THE_TESTS = 0.2
QUEUE_PREVENTS_A_BREAKAGE = 0.5
MAIN_RUN_IS_CANCELLED = 0.2
MAIN_FAILURE_IS_RERUN = 0.3
