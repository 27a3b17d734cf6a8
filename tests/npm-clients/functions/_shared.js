import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

const messageOf = (error) => (error ? `${error.message} ${messageOf(error.cause)}`.trim() : "");

/** Makes a function that runs the case that its request names, or else all of them. */
export const cases = (all) => async ({ request: { body: settings } }) => {
  const outcome = (name) => (async () => all[name](settings))().then((returned) => ({ returned }), (error) => ({ error: messageOf(error) }));
  if (settings.case) return { status: 200, body: await outcome(settings.case) };
  const body = {};
  for (const name of Object.keys(all)) body[name] = await outcome(name);
  return { status: 200, body };
};

export const secureUrl = ({ host, ports }, port = "https") => `https://${host}:${ports[port]}`;

/** Leaves out what depends on the connection. */
export const echoed = ({ client, servername, method, url, probe, body }) => ({ client, servername, method, url, probe, body });

export const codeOf = (work) => (async () => work())().then(() => "no error", (error) => error.cause?.code ?? error.code ?? error.message);

export async function send(url, options = {}, body = undefined, prepare = () => {}) {
  const request = (url.startsWith("https:") ? https : http).request(url, options);
  prepare(request);
  const [response] = await once(request.on("error", () => {}).end(body), "response");
  return Object.assign(response, { text: await text(response) });
}

export const sendForJson = async (...values) => JSON.parse((await send(...values)).text);

/** Returns a WebSocket's events, once it has closed. */
export function eventsOf(socket, onOpen = () => {}) {
  const events = [];
  const show = async (data) => (typeof data === "string" ? data : [data.constructor.name, [...new Uint8Array((await data.arrayBuffer?.()) ?? data)]]);
  return new Promise((resolve, reject) => {
    socket.onopen = () => events.push(["open", socket.readyState, socket.protocol]) && onOpen();
    socket.onmessage = ({ data }) => events.push(show(data));
    socket.onerror = ({ error }) => (events.length > 0 ? events.push("error") : reject(error));
    socket.onclose = ({ code, reason, wasClean }) => resolve(Promise.all([...events, [code, reason, wasClean, socket.readyState]]));
  });
}
