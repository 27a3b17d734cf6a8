import jsonschema

schema = {
    "properties": {"a": {"$ref": "#/$defs/small"}, "b": {"pattern": "^x"}},
    "required": ["c"],
    "$defs": {"small": {"maximum": 1}},
}


def main():
    jsonschema.Draft202012Validator.check_schema(schema)
    return sorted(error.message for error in jsonschema.Draft202012Validator(schema).iter_errors({"a": 2, "b": "y"}))
