import axios from "axios";

import { answer, mock, thrown } from "./_shared.js";

export default answer(async () => {
  const client = axios.create({ baseURL: mock, timeout: 20_000 });
  return [(await client.post("/echo", { name: "é" }, { params: { id: 1 } })).data, (await client.get("/gzip")).data, await thrown(() => client.get("/missing"))];
});
