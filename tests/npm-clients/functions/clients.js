// Each client, with its own way to be given an authority and a client certificate.

import https from "node:https";
import tls from "node:tls";

import KeepAliveAgent from "agentkeepalive";
import axios from "axios";
import nodeFetch from "node-fetch";
import * as undici from "undici";
import Ws from "ws";

import { cases, echoed, eventsOf, secureUrl, sendForJson } from "./_shared.js";

const trustOf = ({ ca, cert, key }) => ({ ca, cert, key });
const mutualUrl = (settings) => secureUrl(settings, "mutual");
const POST = { method: "POST", headers: { "x-probe": "1" }, body: "é" };

async function withDispatcher(dispatcher, work) {
  try {
    return await work(dispatcher);
  } finally {
    await dispatcher.destroy();
  }
}

const withAgent = (settings, work) => withDispatcher(new undici.Agent({ connect: trustOf(settings) }), work);

function converse(socket) {
  return eventsOf(socket, () => {
    for (const message of ["é", new Uint8Array([1, 2]), "long ".repeat(20_000), "close"]) socket.send(message);
  }).then((events) => events.map((event) => (event.length > 99 ? event.length : event)));
}

export default cases({
  https: (settings) => sendForJson(mutualUrl(settings), { ...POST, ...trustOf(settings) }, POST.body).then(echoed),
  secureContext: (settings) => sendForJson(mutualUrl(settings), { agent: new https.Agent({ secureContext: tls.createSecureContext(trustOf(settings)) }) }).then(echoed),
  checkServerIdentity(settings) {
    const agent = new https.Agent({ ...trustOf(settings), checkServerIdentity: (host, certificate) => tls.checkServerIdentity(host, certificate) });
    return sendForJson(mutualUrl(settings), { ...POST, agent }, POST.body).then(echoed);
  },
  axios: (settings) => axios.post(mutualUrl(settings), { a: 1 }, { proxy: false, httpsAgent: new https.Agent(trustOf(settings)) }).then(({ data }) => echoed(data)),
  nodeFetch: async (settings) => echoed(await (await nodeFetch(mutualUrl(settings), { ...POST, agent: new https.Agent(trustOf(settings)) })).json()),
  agentkeepalive: (settings) => sendForJson(mutualUrl(settings), { agent: new KeepAliveAgent.HttpsAgent(trustOf(settings)) }).then(echoed),
  undiciRequest: (settings) => withAgent(settings, async (dispatcher) => echoed(await (await undici.request(mutualUrl(settings), { ...POST, dispatcher })).body.json())),
  undiciFetch: (settings) => withAgent(settings, async (dispatcher) => echoed(await (await undici.fetch(mutualUrl(settings), { ...POST, dispatcher })).json())),
  async undiciBody(settings) {
    // Only the body is kept, and it is read in a later turn.
    const read = async (dispatcher) => {
      const body = await undici.fetch(secureUrl(settings), { dispatcher }).then((response) => response.body);
      await new Promise((resolve) => setTimeout(resolve, 5));
      return echoed(await new Response(body).json());
    };
    return withAgent(settings, read);
  },
  undiciPool: (settings) =>
    withDispatcher(new undici.Pool(secureUrl(settings), { connections: 2, connect: trustOf(settings) }), async (pool) => {
      const answers = await Promise.all([1, 2, 3, 4, 5].map(async (number) => (await pool.request({ method: "GET", path: `/${number}` })).body.json()));
      const large = await (await pool.request({ method: "GET", path: "/bytes/1000000" })).body.text();
      return [answers.map(({ url }) => url), new Set(answers.map(({ connection }) => connection)).size, large.length, large.slice(-10)];
    }),
  dispatcher: (settings) => withAgent(settings, async (dispatcher) => echoed(await (await fetch(mutualUrl(settings), { ...POST, dispatcher })).json())),
  globalDispatcher: (settings) =>
    withAgent(settings, async (dispatcher) => {
      const before = undici.getGlobalDispatcher();
      undici.setGlobalDispatcher(dispatcher);
      const response = await fetch(`${mutualUrl(settings)}/bytes/1000000`).finally(() => undici.setGlobalDispatcher(before));
      return [response.status, (await response.text()).length];
    }),
  webSocket: (settings) => withAgent(settings, (dispatcher) => converse(new WebSocket(mutualUrl(settings), { protocols: ["chat", "other"], dispatcher }))),
  ws: (settings) => converse(new Ws(mutualUrl(settings), "chat", trustOf(settings))),
});
