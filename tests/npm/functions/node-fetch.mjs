import { Readable } from "node:stream";

import fetch, { FormData } from "node-fetch";

import cases from "./_cases.cjs";

export default cases({
  post: async (url) => (await fetch(`${url}/echo?a=1`, { method: "POST", body: new URLSearchParams({ é: "1" }) })).json(),
  stream: async (url) => (await fetch(`${url}/echo`, { method: "POST", body: Readable.from(["a", "b"]) })).json(),
  async form(url) {
    const body = new FormData();
    body.set("field", "value");
    return [...(await (await fetch(`${url}/mirror`, { method: "POST", body })).formData())];
  },
  redirect: (url) => fetch(`${url}/redirect/302`).then(({ redirected, status, headers }) => [redirected, status, headers.raw()["set-cookie"]]),
  encoded: (url) => Promise.all(["gzip", "deflate", "br"].map(async (name) => (await (await fetch(`${url}/encoded/${name}`)).text()).length)),
  aborted: (url) => cases.thrown(() => fetch(`${url}/never`, { signal: AbortSignal.timeout(10) })),
  cut: (url) => cases.thrown(async () => (await fetch(`${url}/cut`)).text()),
});
