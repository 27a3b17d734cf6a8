import { createClient } from "redis";

import { answer, ports } from "./_shared.js";

export default answer(async () => {
  const client = await createClient({ url: `redis://127.0.0.1:${ports.redis}` }).connect();
  const results = [await client.set("key", "é"), ...(await Promise.all([client.get("key"), client.get("missing")]))];
  await client.close();
  return results;
});
