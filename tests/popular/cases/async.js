import async from "async";

import { answer } from "./_shared.js";

export default answer(async () => [
  await async.mapLimit([1, 2, 3], 2, async (n) => n * 2),
  await async.waterfall([(done) => setImmediate(done, null, 1, 2), (a, b, done) => done(null, a + b)]),
  await async.autoInject({ a: async () => 2, b: async (a) => a + 1 }),
  await async.queue(async (task) => task.toUpperCase(), 2).pushAsync("job"),
]);
