import superagent from "superagent";

import { answer, mock, thrown } from "./_shared.js";

export default answer(async () => [
  (await superagent.post(`${mock}/echo`).query({ id: 1 }).send({ name: "é" }).auth("user", "password")).body,
  (await superagent.get(`${mock}/gzip`)).text,
  await thrown(() => superagent.get(`${mock}/missing`)),
]);
