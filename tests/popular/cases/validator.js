import validator from "validator";

import { answer } from "./_shared.js";

export default answer(() => [validator.isEmail("é@example.com"), validator.isURL("http://a"), validator.isIBAN("DE89370400440532013000"), validator.normalizeEmail("A.b+c@GMail.com"), validator.escape("<a>")]);
