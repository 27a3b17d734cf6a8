from jsonschema import Draft202012Validator, FormatChecker

SCHEMA = {
    "$defs": {"price": {"type": "number", "exclusiveMinimum": 0}},
    "properties": {"prices": {"items": {"$ref": "#/$defs/price"}}, "day": {"format": "date"}},
    "required": ["name"],
    "unevaluatedProperties": False,
}


def call():
    Draft202012Validator.check_schema(SCHEMA)
    validator = Draft202012Validator(SCHEMA, format_checker=FormatChecker())
    errors = validator.iter_errors({"prices": [1, 0, "2"], "day": "2026-02-30", "other": 1})
    return [[error.json_path, error.message] for error in errors]
