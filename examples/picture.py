"""Draws the README's picture: `python examples/picture.py docs/skills.webp`."""

import sys

from PIL import Image, ImageDraw

from diayn_serving.bundle import Bundle
from diayn_training.evaluation.measure import REPEATS, evaluate
from diayn_training.report.animation import Animator
from diayn_training.simulation.world import World

SHOWN = {"half-cheetah": ("backward-fast", "forward-fast"), "ant": ("left", "backward-right")}


def main() -> None:
    films = []
    for name, skills in SHOWN.items():
        world = World.of_bundle(bundle := Bundle(f"builtin:{name}"))
        rollouts = evaluate(bundle, world=world)[1]
        animator = Animator(world, rollouts.start)
        for skill in skills:
            at = REPEATS * bundle.skill_names.index(skill)
            films.append(animator.frames(rollouts.poses[:, at], rollouts.positions[:, at])[20:50])
            for frame in films[-1]:
                ImageDraw.Draw(frame).text((8, 6), skill, "black", font_size=14)
    width, height = films[0][0].size
    strips = [Image.new("RGB", (width * len(films), height)) for _ in films[0]]
    for place, film in enumerate(films):
        for strip, frame in zip(strips, film, strict=True):
            strip.paste(frame, (place * width, 0))
    strips[0].save(sys.argv[1], save_all=True, append_images=strips[1:], duration=50, quality=30)


if __name__ == "__main__":
    main()
