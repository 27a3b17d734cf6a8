import contextlib

from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


def call():
    exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource.create({"service.name": "shop"}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer = provider.get_tracer("shop")
    with tracer.start_as_current_span("outer", attributes={"n": 1}), contextlib.suppress(KeyError):  # noqa: SIM117
        with tracer.start_as_current_span("inner"):
            raise KeyError("k")
    provider.force_flush()
    spans = [
        [
            span.name,
            dict(span.attributes),
            span.status.description,
            bool(span.parent),
            span.resource.attributes["service.name"],
        ]
        for span in exporter.get_finished_spans()
    ]
    reader = InMemoryMetricReader()
    MeterProvider([reader]).get_meter("shop").create_counter("orders").add(3)
    return spans, reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics[0].data.data_points[0].value
