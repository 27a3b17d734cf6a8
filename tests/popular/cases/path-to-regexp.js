import { compile, match } from "path-to-regexp";

import { answer } from "./_shared.js";

export default answer(() => [match("/users{/:id}/*rest")("/users/caf%C3%A9/a/b"), match("/a")("/b"), compile("/user/:name")({ name: "é/" })]);
