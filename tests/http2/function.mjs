// The function that client.mjs calls. Its path says what to do.

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const streamed = (chunks) => new Response(ReadableStream.from(chunks));

async function* quiet() {
  yield Buffer.from("first");
  await pause(3000);
  yield Buffer.from("last");
}

async function* failing() {
  yield Buffer.from("first");
  await pause(50);
  throw new Error("asked to fail");
}

const answers = {
  describe: async (request) =>
    Response.json({ method: request.method, url: request.url, headers: Object.fromEntries(request.headers), body: await request.text() }),
  count: async (request) => new Response(String((await request.arrayBuffer()).byteLength)),
  hello: () => new Response("hello"),
  large: () => new Response(Buffer.alloc(1e7)),
  status: (request) => new Response(null, { status: Number(request.headers.get("x-status")), headers: { "content-length": "5" } }),
  hop: () => new Response("hello", { headers: { connection: "close", "keep-alive": "timeout=5", "proxy-connection": "close", te: "gzip" } }),
  quiet: () => streamed(quiet()),
  failing: () => streamed(failing()),
};

export default { fetch: (request) => answers[new URL(request.url).pathname.split("/").at(-1)](request) };
