// A Worker that accepts WebSockets. Cloudflare's workerd gives the answers that the test expects of it.

const attempt = (work) => {
  try {
    work();
    return "ok";
  } catch (error) {
    return error.name;
  }
};

/** Uses both ends of a pair in one request. */
async function local() {
  const [one, other] = new WebSocketPair();
  const heard = [one instanceof WebSocket, one.readyState === WebSocket.READY_STATE_OPEN, one.binaryType, attempt(() => one.send("early"))];
  one.accept();
  heard.push(attempt(() => one.close(1005)), attempt(() => new Response(null, { status: 101 })), attempt(() => new Response(null, { webSocket: other })));
  const bytes = new Uint8Array([1, 2]);
  one.send(5);
  one.send(bytes);
  one.close(1011, "done");
  heard.push(one.readyState, attempt(() => one.send("late")));
  other.binaryType = "arraybuffer";
  other.addEventListener("message", ({ data }) => heard.push(data.byteLength ? [...new Uint8Array(data)] : data));
  other.accept();
  const { code, reason, wasClean } = await new Promise((resolve) => one.addEventListener("close", resolve));
  return Response.json([...heard, code, reason, wasClean, one.readyState]);
}

export default {
  async fetch(request) {
    const { pathname } = new URL(request.url);
    if (pathname === "/local") return local();
    if (pathname === "/refused") return new Response("no entry", { status: 401 });
    const [client, server] = Object.values(new WebSocketPair());
    server.accept({ allowHalfOpen: pathname === "/half-open" });
    server.send("welcome");
    server.addEventListener("message", ({ data }) => {
      if (data === "throw") throw new Error("a bad message");
      if (data === "close") server.close(4001, "goodbye");
      else server.send(data);
    });
    server.addEventListener("close", ({ code, reason, wasClean }) => {
      console.log(`closed ${code} ${wasClean} ${server.readyState} ${reason}`);
      if (pathname !== "/half-open") return;
      server.send("last words");
      server.close(4002, "mine");
    });
    const headers = request.headers.has("sec-websocket-protocol") ? { "sec-websocket-protocol": "b", "x-room": "7" } : {};
    const response = new Response(null, { status: 101, webSocket: client, headers });
    // Middleware copies a response in this way.
    return new Response(response.body, response);
  },
};
