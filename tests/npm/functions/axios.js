const { text } = require("node:stream/consumers");
const axios = require("axios");
const cases = require("./_cases.cjs");

const summary = ({ status, statusText, headers, data }) => [status, statusText, headers["set-cookie"], data];

module.exports = cases({
  get: (url) => axios.get(`${url}/echo`, { params: { q: "a b" }, auth: { username: "u", password: "p" } }).then(summary),
  post: (url) => axios.post(`${url}/echo`, { é: 1 }, { headers: { "X-Probe": "1" } }).then(summary),
  form: (url) => axios.postForm(`${url}/mirror`, { field: "value" }).then(({ data }) => data.split("\r\n").slice(1, 4)),
  redirect: (url) => axios.put(`${url}/redirect/307`, "again").then(summary),
  encoded: (url) => Promise.all(["gzip", "deflate", "br"].map(async (name) => (await axios(`${url}/encoded/${name}`)).data.length)),
  stream: async (url) => text((await axios(`${url}/status/200`, { responseType: "stream" })).data),
  withFetch: (url) => axios.post(`${url}/echo`, { a: 1 }, { adapter: "fetch" }).then(({ data }) => data),
  failure: (url) => axios(`${url}/status/404`).catch((error) => [error.code, error.response.status]),
  timeout: (url) => cases.thrown(() => axios(`${url}/never`, { timeout: 30 })),
  cancelled: (url) => cases.thrown(() => axios(`${url}/never`, { signal: AbortSignal.timeout(10) })),
});
