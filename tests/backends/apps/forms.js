// Handlers of each form, by export. Nothing under Node calls these, so cases.js says what they must answer.
import { Server } from "node:http";
import { text } from "node:stream/consumers";

const pick = (object, names) => Object.fromEntries(names.split(" ").map((name) => [name, object[name]]));

export const lambda = async (event, context) => {
  if (event.rawPath === "/text") return "Hello";
  if (event.rawPath === "/object") return { status: "fine" };
  if (event.rawPath === "/binary") return { statusCode: 201, isBase64Encoded: true, body: "w6k=", cookies: ["a=1", "b=2"] };
  const fields = pick(event, "version rawPath rawQueryString queryStringParameters cookies body isBase64Encoded");
  return { ...fields, ...pick(event.requestContext.http, "method sourceIp"), hasId: context.awsRequestId === event.requestContext.requestId };
};

export function lambdaV1(event, context, callback) {
  const body = JSON.stringify(pick(event, "httpMethod path queryStringParameters multiValueQueryStringParameters body"));
  setTimeout(callback, 1, null, { statusCode: 200, headers: { "Set-Cookie": "a=1" }, multiValueHeaders: { "set-cookie": ["a=1", "b=2"] }, body });
}

let hasWorked = false;
export function lambdaV1Work({ headers }, context, callback) {
  callback(null, { statusCode: 200, body: JSON.stringify([hasWorked, headers["X-Api-Key"]]) });
  setTimeout(() => (hasWorked = true), 20);
}

export const handler = async (e) => ({ statusCode: 202, body: e.body });

export const vercel = (req, res) => res.status(201).json(pick(req, "query cookies body"));

export const server = new Server((req, res) => res.end(req.url));

let open = 0;
export const failing = new Server((req, res) => {
  open++;
  res.on("close", () => open--);
  setTimeout(() => res.end(req.url === "/throws" ? req.nothing() : String(open)), 1);
});

export const callable = Object.assign((input) => input.nothing(), { fetch: () => new Response("fetch") });

// These have the same source, so only what they do with their arguments tells them apart.
const wrap = (inner) => (a, b) => inner(a, b);
export const wrappedNode = wrap((req, res) => res.send(req.body.name));
export const wrappedFission = wrap((context, callback) => callback(200, context.request.body.name));
export const wrappedLambdaHandler = wrap(async (event) => ({ statusCode: 200, body: JSON.parse(event.body).name }));
export const wrappedFissionHandler = wrap(({ request, response }) => response.send(request.body.name));
export const wrappedReader = wrap(async (context, callback) => callback(200, await text(context.request)));
export const wrappedProber = wrap((req, res) => res.end((req.request ?? req).body.name));

const reply = (status, body) => ({ status, statusCode: status, body });
export const bothStatusesHandler = async (input) => reply(200, { kind: typeof input });

export const shadowed = async (req, res) => res.send(await new Promise((res) => res(req.body.name)));
export const injectedHandler = async (input, answer = reply) => answer(200, "é");

export const subclassed = { fetch: () => new (class extends Response {})("é") };

const portWhileLoading = "PORT" in process.env ? "set" : process.env.PORT;
export const fission = () => ({ status: 200, body: String(portWhileLoading ?? process.env.PORT) });

let departures = 0;
export const worker = {
  async fetch(request, env) {
    if (request.url.endsWith("/seen")) return Response.json([departures, "PORT" in env]);
    const timer = setTimeout(() => {}, 10_000);
    await new Promise((resolve) => request.signal.addEventListener("abort", resolve));
    clearTimeout(timer);
    return new Response(String(++departures));
  },
};
