from opentelemetry import baggage, context, propagate, trace

HEADERS = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01", "tracestate": "a=1", "baggage": "user=zo%C3%AB"}


def call():
    token = context.attach(baggage.set_baggage("plan", "free", propagate.extract(HEADERS)))
    with trace.get_tracer("shop").start_as_current_span("work") as span:
        propagate.inject(outgoing := {})
    context.detach(token)
    return outgoing, span.get_span_context().trace_id, dict(baggage.get_all())
