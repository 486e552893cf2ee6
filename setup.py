"""Names the three packages' folders, which pyproject.toml cannot search for in one table."""

from setuptools import find_packages, setup

setup(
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
