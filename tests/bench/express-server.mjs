// A stand-in for one of Fission's Node pods, with no router in front: it loads a function when it
// is told to, and then serves it under the same contract.
import express from "express";

const [host, port] = process.argv[2].split(":");
const app = express();
let handler;

app.use(express.urlencoded({ extended: false }), express.json(), express.raw(), express.text({ type: "text/*" }));
app.get("/healthz", (_, response) => response.send("ok"));
app.post("/v2/specialize", async (request, response) => {
  handler = (await import(request.body.filepath)).default;
  response.status(202).send();
});
app.use(async (request, response) => {
  const { status, body, headers = {} } = await handler({ request, response });
  response.set(headers).status(status).send(body);
});
app.listen(Number(port), host);
