"""Every feature through every interface, beside its floor. Prints the rows of a Markdown table.

    python -m diayn_ros.isolation python benchmarks/every_path.py ROBOT --out FOLDER

ROBOT is as for skill_quality.py. Its skills are trained only briefly: their quality is no matter.
The other parts use the bundle that `training` leaves in FOLDER.
"""

import argparse
from importlib import import_module
from pathlib import Path

PARTS = ("training", "serving", "files", "ros")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("robot")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--skills", type=int, default=16)
    parser.add_argument("--rows", type=int, default=10_000, help="of a recording")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    options.bundle = options.out / "run" / "bundle"
    for part in options.parts:
        import_module(f"paths_{part}").measure(options)


if __name__ == "__main__":
    main()
