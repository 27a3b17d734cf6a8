import { z } from "zod";

import cases from "./_cases.cjs";

const User = z.object({ name: z.string().min(2), email: z.email(), site: z.url().optional(), tags: z.array(z.enum(["a", "b"])).default([]) });

export default cases({
  valid: () => User.parse({ name: "Zoë", email: "z@example.com", site: "https://example.com", extra: 1 }),
  invalid: () => User.safeParse({ name: "", email: "no", site: "no", tags: ["c"] }).error.issues,
  schema: () => z.toJSONSchema(User),
  refined: () => z.string().refine(async (text) => text === "a").safeParseAsync("b").then(({ success }) => success),
});
