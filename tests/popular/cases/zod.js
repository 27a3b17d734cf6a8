import { z } from "zod";

import { answer } from "./_shared.js";

const User = z.object({ name: z.string().min(2), email: z.email(), age: z.coerce.number().default(1), site: z.url().optional() });

export default answer(() => [User.parse({ name: "éa", email: "a@example.com", age: "3" }), User.safeParse({ name: "", site: "x" }).error.issues, z.toJSONSchema(User)]);
