import fs from "node:fs";

import Bluebird from "bluebird";

import { answer, scratch, thrown } from "./_shared.js";

export default answer(async () => [
  await Bluebird.map([1, 2, 3], (n) => Bluebird.delay(1, n * 2), { concurrency: 2 }),
  await Bluebird.promisifyAll({ ...fs }).readFileAsync(`${scratch({ a: "é" })}/a`, "utf8"),
  await thrown(() => new Bluebird(() => {}).timeout(5)),
]);
