"""Roles as TOML to paste into the config."""

from drci.model import Role
from drci.report.markdown import plain
from drci.report.replay.results import Roles

KEYS = {Role.REQUIRED: "required", Role.OPTIONAL: "optional", Role.GATE: "gates"}
LINE_LENGTH = 100
MOST_IN_COMMENT = 10


def jobs_block(roles: Roles) -> str:
    lines = ["[jobs]"]
    for role, key in KEYS.items():
        globs = [_quoted(glob) for glob in roles.globs[role]]
        line = f"{key} = [{', '.join(globs)}]"
        fits = len(line) <= LINE_LENGTH
        lines += [line] if fits else [f"{key} = [", *(f"  {glob}," for glob in globs), "]"]
    if roles.left_out:
        lines.append("# Required only where they run, so not listed:")
        lines += [f"#   {plain(name)}" for name in roles.left_out[:MOST_IN_COMMENT]]
        if more := roles.left_out[MOST_IN_COMMENT:]:
            lines.append(f"#   and {len(more)} more")
    return "\n".join(lines)


def _quoted(glob: str) -> str:
    """JSON's escapes will not do: TOML has no surrogate pairs, and terminals obey much else."""

    def escaped(character: str) -> str:
        if character in '"\\':
            return f"\\{character}"
        return character if character.isprintable() else f"\\U{ord(character):08X}"

    return f'"{"".join(map(escaped, glob))}"'
