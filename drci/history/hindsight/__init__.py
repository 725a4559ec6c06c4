"""Check what drci said of closed pull requests against what happened next."""

from drci.history.hindsight.inputs import Closed, Past, RuleMatch, Trial

__all__ = ["Closed", "Past", "RuleMatch", "Trial"]
