"""Exports OpenTelemetry's batches after each response, as its layer for AWS Lambda does.

Its thread would wait 5 s for more, and by then the instance is idle.
"""

from functools import partial
from typing import Any
from weakref import WeakSet

from scission_runtime.wasi.imports import after_import

processors: WeakSet[Any] = WeakSet()


def flush() -> None:
    if processors:
        for processor in list(processors):
            processor.force_flush()


def _track(name: str, module: Any) -> None:
    if kind := getattr(module, name, None):
        initialize = kind.__init__

        def initialize_and_track(processor: object, *values: Any, **named: Any) -> None:
            initialize(processor, *values, **named)
            processors.add(processor)

        kind.__init__ = initialize_and_track


def adapt() -> None:
    after_import("opentelemetry.sdk.trace.export", partial(_track, "BatchSpanProcessor"))
    after_import("opentelemetry.sdk._logs.export", partial(_track, "BatchLogRecordProcessor"))
