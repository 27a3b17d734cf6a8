import { customAlphabet, nanoid } from "nanoid";

import { answer } from "./_shared.js";

export default answer(() => [/^[\w-]{21}$/.test(nanoid()), /^[a-f]{10}$/.test(customAlphabet("abcdef", 10)()), new Set(Array.from({ length: 500 }, () => nanoid())).size]);
