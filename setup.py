"""Names the files to install, which pyproject.toml cannot search for in one table."""

from pathlib import Path

from setuptools import find_packages, setup

# What `pip install PREFIX/share/diayn-skills/ros` needs, so that a wheel is enough for ROS too.
INTERFACES = {
    ".": ["CMakeLists.txt", "package.xml"],
    "ros": ["ros/pyproject.toml", "ros/wheels.cmake"],
    **{f: sorted(map(str, Path(f).iterdir())) for f in ("diayn_ros/action", "diayn_ros/msg")},
}

setup(
    data_files=[(str(Path("share/diayn-skills", to)), files) for to, files in INTERFACES.items()],
    packages=[
        *find_packages("serving"),
        *find_packages("training"),
        *find_packages(include=["diayn_ros*"]),
    ],
    package_dir={
        "diayn_serving": "serving/diayn_serving",
        "diayn_training": "training/diayn_training",
        "diayn_ros": "diayn_ros",
    },
)
