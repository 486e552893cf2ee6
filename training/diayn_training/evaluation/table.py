"""An evaluation in words, for the terminal and the report alike."""

from diayn_training.evaluation.measure import Evaluation

HEADINGS = ["id", "skill", "distance", "speed", "turning", "falls", "effort", "accuracy"]


def skill_rows(evaluation: Evaluation) -> list[list[str]]:
    return [
        [
            str(skill.id),
            skill.name,
            f"{skill.distance:.2f}",
            f"{skill.speed:.2f}",
            "-" if skill.turning is None else f"{skill.turning:+.2f}",
            f"{skill.fall_rate:.0%}",
            f"{skill.effort:.0%}",
            f"{skill.accuracy:.0%}",
        ]
        for skill in evaluation.skills
    ]


def headline(evaluation: Evaluation) -> str:
    return (
        f"{evaluation.cells} cells, {evaluation.moving} of {len(evaluation.skills)} skills moving, "
        f"{evaluation.fall_rate:.0%} falls ({evaluation.switching_fall_rate:.0%} when switched "
        f"every second), accuracy {evaluation.accuracy:.0%}"
    )
