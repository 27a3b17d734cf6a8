import Joi from "joi";

import { answer } from "./_shared.js";

const schema = Joi.object({ name: Joi.string().alphanum().min(3).required(), year: Joi.number().integer().max(2013), email: Joi.string().email(), site: Joi.string().uri() });

export default answer(() => [schema.validate({ name: "abc", year: "1994", email: "é@example.com" }), schema.validate({ year: 2020, email: "a@b", site: "x" }, { abortEarly: false }).error.details]);
