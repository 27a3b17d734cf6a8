import fastjsonschema

SCHEMA = {"properties": {"mail": {"type": "string", "format": "email"}, "count": {"minimum": 1, "default": 1}}}


def call():
    validate = fastjsonschema.compile(SCHEMA)
    try:
        validate({"count": 0})
    except fastjsonschema.JsonSchemaValueException as error:
        return validate({"mail": "a@shop.example"}), error.message, error.path
