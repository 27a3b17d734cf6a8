import { Readable } from "node:stream";
import { json } from "node:stream/consumers";

import got from "got";

import cases from "./_cases.cjs";

export default cases({
  json: (url) => got.post(`${url}/echo`, { json: { é: 1 }, searchParams: { a: "b" } }).json(),
  extended: (url) => got.extend({ prefixUrl: url, hooks: { beforeRequest: [(options) => void (options.headers["x-probe"] = "hook")] } }).put("echo", { form: { a: "é" } }).json(),
  stream: (url) => json(Readable.from(["a", "b"]).pipe(got.stream.post(`${url}/echo`))),
  redirect: (url) => got(`${url}/redirect/302`).then(({ redirectUrls, statusCode, headers, timings }) => [redirectUrls.length, statusCode, headers["set-cookie"], timings.phases.total >= 0]),
  encoded: (url) => Promise.all(["gzip", "deflate", "br"].map(async (name) => (await got(`${url}/encoded/${name}`).text()).length)),
  retried: (url) => got(`${url}/status/503`, { retry: { limit: 2, backoffLimit: 1, noise: 0 } }).catch(({ name, response }) => [name, response.statusCode, response.retryCount]),
  timeout: (url) => cases.thrown(() => got(`${url}/never`, { timeout: { request: 20 }, retry: { limit: 0 } })),
  aborted: (url) => cases.thrown(() => got(`${url}/never`, { signal: AbortSignal.abort() })),
});
