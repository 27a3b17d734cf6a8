import queue

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

batches = queue.Queue()


class Exporter(SpanExporter):
    def export(self, spans):
        batches.put([span.name for span in spans])


def call():
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(Exporter(), schedule_delay_millis=50))
    provider.get_tracer(__name__).start_span("work").end()
    return batches.get(timeout=60)
