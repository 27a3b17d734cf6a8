// Lists an endpoint's tools and makes calls with the official SDK, once with a handshake and once without.
// Arguments: the URL, and a JSON list of calls. It prints what it saw as JSON.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, calls] = process.argv.slice(2);
const seen = [];
for (const mode of ["legacy", "auto"]) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const headers = { Authorization: process.env.AUTHORIZATION };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const { tools } = await client.listTools();
  const results = [];
  for (const call of JSON.parse(calls)) {
    results.push(await client.callTool(call).catch(({ code, message }) => ({ code, message })));
  }
  seen.push({ version: client.getNegotiatedProtocolVersion(), server: client.getServerVersion().name, tools, results });
  await client.close();
}
console.log(JSON.stringify(seen));
