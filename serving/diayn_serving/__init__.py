"""Run trained skills: bundles, execution, inference, and the gRPC server and client."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diayn_serving.errors import (
    AuthenticationError,
    BundleError,
    DeadlineError,
    DeploymentError,
    DeviceError,
    DiaynError,
    GoalEndedError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    ServiceError,
    UnavailableError,
)

if TYPE_CHECKING:
    from diayn_serving.executor import Outcome
    from diayn_serving.local import Model
    from diayn_serving.named_state import NamedState
    from diayn_serving.rpc.async_client import AsyncClient
    from diayn_serving.rpc.client import Client
    from diayn_serving.rpc.security import Tls
    from diayn_serving.trajectories import read_trajectory

__all__ = [
    "AsyncClient",
    "AuthenticationError",
    "BundleError",
    "Client",
    "DeadlineError",
    "DeploymentError",
    "DeviceError",
    "DiaynError",
    "GoalEndedError",
    "InvalidInputError",
    "LimitError",
    "Model",
    "NamedState",
    "NotFoundError",
    "Outcome",
    "ServiceError",
    "Tls",
    "UnavailableError",
    "read_trajectory",
]

# Imported on first use: a client needs no onnxruntime, a local model no gRPC, and --help neither.
_HOMES = {
    "AsyncClient": "rpc.async_client",
    "Client": "rpc.client",
    "Model": "local",
    "NamedState": "named_state",
    "Outcome": "executor",
    "Tls": "rpc.security",
    "read_trajectory": "trajectories",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'diayn_serving' has no attribute '{name}'")
    return getattr(import_module(f"diayn_serving.{_HOMES[name]}"), name)
