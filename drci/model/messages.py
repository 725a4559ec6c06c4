"""What drci tells people, and its complaints about their input."""

from dataclasses import dataclass


class UserError(Exception):
    """Bad input. Its message is one line that names the cause and the remedy."""


class DoubtError(UserError):
    """drci works, but perhaps not as the operator wants."""


@dataclass(frozen=True)
class Text:
    """Our own words, in each language that we speak. Plain text, never markup."""

    en: str = ""
    zh: str = ""

    def say(self, language: str) -> str:
        return (self.zh if language == "zh" else "") or self.en
