import got from "got";

import { answer, mock, thrown } from "./_shared.js";

export default answer(async () => [
  await got.post(`${mock}/echo`, { json: { name: "é" }, searchParams: { id: 1 }, timeout: { request: 20_000 } }).json(),
  await got(`${mock}/gzip`).text(),
  await thrown(() => got(`${mock}/missing`)),
]);
