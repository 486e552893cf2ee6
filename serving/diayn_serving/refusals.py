"""How every command ends on a refusal: one line, and a non-zero exit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from diayn_serving.errors import DiaynError

_SOURCES = {
    "Install diayn-skills with its 'cpu' or 'gpu' extra.": {"onnxruntime"},
    "Install diayn-skills with its 'train' extra, or with 'sim' if you will not train.": {
        *("gymnasium", "mujoco", "yaml"),
    },
    "Install diayn-skills with its 'train' extra.": {
        *("filelock", "jinja2", "matplotlib", "onnx", "onnxscript", "PIL", "safetensors"),
        *("rich", "scipy", "tensorboard", "torch"),
    },
    "Install diayn-skills with its 'ray' extra.": {"ray"},
    "Source ROS 2, or install diayn-skills with its 'ros' extra.": {
        *(
            "diagnostic_msgs",
            "lifecycle_msgs",
            "nav_msgs",
            "rcl_interfaces",
            "rclpy",
            "sensor_msgs",
        ),
    },
    f"Build with colcon, or run `pip install {sys.prefix}/share/diayn-skills/ros`.": {
        "diayn_skills"
    },
}


@contextmanager
def one_line_refusals() -> Iterator[None]:
    try:
        yield
    except (DiaynError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except ModuleNotFoundError as error:
        for remedy, modules in _SOURCES.items():
            if error.name in modules:
                sys.exit(f"error: this command needs {error.name}. {remedy}")
        raise
