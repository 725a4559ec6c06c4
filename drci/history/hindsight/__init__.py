"""Check what drci said of closed pull requests against what happened next."""

from drci.history.hindsight.inputs import Closed, Past, RuleMatch, Trial
from drci.history.hindsight.reviewing import of_stored, review

__all__ = ["Closed", "Past", "RuleMatch", "Trial", "of_stored", "review"]
