"""Prometheus metrics, for each model and call."""

import functools
from collections.abc import Callable, Iterator

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from diayn_serving.errors import ServiceError
from diayn_serving.rpc.models import Models

_BUCKETS_S = (5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics(Collector):
    """Labels hold only the server's own names, so that callers cannot multiply the series."""

    def __init__(self, models: Models, host: str, port: int) -> None:
        self._models, labels = models, ["model", "call"]
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        prometheus.REGISTRY.register(self)
        ended = prometheus.Counter("diayn_calls", "Calls that ended.", [*labels, "code"])
        streams = prometheus.Gauge("diayn_open_streams", "Streams that are open.", labels)
        seconds = prometheus.Histogram(
            "diayn_answer_seconds", "From a message to its answer.", labels, buckets=_BUCKETS_S
        )
        self.ended, self.streams = functools.cache(ended.labels), functools.cache(streams.labels)
        self.timer: Callable[[str, str], Callable[[float], None]] = functools.cache(
            lambda model, call: seconds.labels(model, call).observe
        )
        try:
            server, _ = prometheus.start_http_server(port, host.strip("[]"))
        except OSError as error:
            raise ServiceError(
                f"Cannot serve metrics on {host}:{port}: {error.strerror}."
            ) from error
        self.address = f"{host}:{server.server_port}"

    def collect(self) -> Iterator[GaugeMetricFamily]:
        versions = GaugeMetricFamily(
            "diayn_model_info", "The version that is served.", labels=["model", "version"]
        )
        behind = GaugeMetricFamily(
            "diayn_model_outdated", "1 while the current version fails to load.", labels=["model"]
        )
        for name, live in self._models.live.items():
            versions.add_metric([name, live.model.bundle.version], 1)
            behind.add_metric([name], bool(live.problem))
        yield from (versions, behind)
