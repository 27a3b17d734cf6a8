import { date, number, object, string } from "yup";

import { answer } from "./_shared.js";

const user = object({ name: string().required(), age: number().positive().integer(), email: string().email(), since: date() });

export default answer(async () => [await user.validate({ name: "é", age: "24", since: "2014-09-23T19:25:25Z" }), await user.validate({ age: -1, email: "x" }, { abortEarly: false }).catch(({ errors }) => errors)]);
