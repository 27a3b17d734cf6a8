"""Powertools' resolver, under its usual names."""

from aws_lambda_powertools import Logger
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

app, logger = APIGatewayHttpResolver(), Logger(service="shop")


@app.post("/items/<name>")
def item(name):
    logger.info("selling")
    event = app.current_event
    return {"name": name, "tag": event.get_query_string_value("tag"), "body": event.json_body}


@logger.inject_lambda_context
def lambda_handler(event, context):
    return app.resolve(event, context)
