// A tool that answers as its arguments say. With no `status`, it describes the request that it got.
export default {
  async fetch(request) {
    const text = await request.text();
    const { status, body = "", repeat = 1, bytes, headers, fails, hangs } = JSON.parse(text);
    if (fails) throw new Error(fails);
    if (hangs === "before") await new Promise((resolve) => setTimeout(resolve, 1e6));
    if (hangs === "within") {
      const pull = async (stream) => {
        stream.enqueue(new TextEncoder().encode("."));
        await new Promise((resolve) => setTimeout(resolve, 100));
      };
      return new Response(new ReadableStream({ pull }));
    }
    if (!status) return Response.json({ method: request.method, headers: Object.fromEntries(request.headers), text });
    return new Response(bytes ? new Uint8Array(bytes) : body.repeat(repeat) || null, { status, headers });
  },
};
