"""Finding a skill by its name or number."""

from collections.abc import Sequence
from numbers import Integral

from diayn_serving.errors import NotFoundError

STAND = "stand"


def skill_id(skill: int | str, names: Sequence[str]) -> int:
    """The number of a skill that is given by number, by its digits, or by name in any case."""
    # ONNX Gather wraps negative indices, so -1 would quietly run the last skill.
    if isinstance(skill, Integral) and not isinstance(skill, bool) and 0 <= int(skill) < len(names):
        return int(skill)
    if isinstance(skill, str):
        wanted = skill.strip().lower()
        for number, name in enumerate(names):
            if wanted in (name, str(number)):
                return number
    raise NotFoundError(
        f"There is no skill {skill!r:.80}. Give a number from 0 to {len(names) - 1}, "
        f"or one of: {', '.join(names)}."
    )
