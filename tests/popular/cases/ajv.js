import Ajv from "ajv";

import { answer } from "./_shared.js";

const validate = new Ajv({ allErrors: true }).compile({ type: "object", properties: { foo: { type: "integer" }, bar: { type: "string", pattern: "^\\p{L}+$" } }, required: ["foo"], additionalProperties: false });

export default answer(() => [validate({ foo: 1, bar: "é" }), validate({ bar: "1", baz: 0 }), validate.errors]);
