import fetch from "node-fetch";

import { answer, mock } from "./_shared.js";

export default answer(async () => [
  await (await fetch(`${mock}/echo`, { method: "POST", body: new URLSearchParams({ a: "é" }) })).json(),
  await (await fetch(`${mock}/gzip`)).text(),
  (await fetch(`${mock}/missing`)).status,
]);
