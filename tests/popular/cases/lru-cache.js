import { setTimeout as sleep } from "node:timers/promises";

import { LRUCache } from "lru-cache";

import { answer } from "./_shared.js";

export default answer(async () => {
  const cache = new LRUCache({ max: 2, fetchMethod: async (key) => key.toUpperCase() });
  cache.set("a", 1).set("b", 2, { ttl: 5 });
  const fetched = await cache.fetch("c");
  await sleep(30);
  return [fetched, cache.has("a"), cache.has("b"), [...cache.keys()]];
});
