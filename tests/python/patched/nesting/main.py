"""Validates and serialises a list that nests `depth` deep."""

import json

from flask import request
from pydantic_core import SchemaSerializer, SchemaValidator, ValidationError
from pydantic_core import core_schema as schemas

NESTED = schemas.definition_reference_schema("nested")
SCHEMA = schemas.definitions_schema(NESTED, [schemas.list_schema(NESTED, ref="nested")])


def main():
    depth = int(request.args["depth"])
    try:
        value = SchemaValidator(SCHEMA).validate_python(json.loads("[" * depth + "]" * depth))
    except ValidationError as error:
        return error.errors()[0]["type"]
    return str(SchemaSerializer(SCHEMA).to_json(value).count(b"["))
