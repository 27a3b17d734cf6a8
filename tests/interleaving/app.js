// Follows the steps in each request's `?do=`. tests/e2e/anywhere/interleaving.rs describes them.
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let running = 0;

async function serve(request, response) {
  const query = new URL(request.url, "http://f").searchParams;
  const tag = query.get("tag");
  response.setHeader("x-tag", tag).setHeader("x-version", process.env.VERSION).setHeader("x-running", running);
  let unsent = "";
  for (const [index, step] of query.get("do").split(",").entries()) {
    if (step === "print") console.log(tag, index);
    else if (step === "warn") console.error(tag, index);
    else if (step === "later") setTimeout(() => console.log(tag, index), 20);
    else if (step === "call") unsent += await (await fetch("http://context.function.internal")).text();
    else if (step === "read") for await (const chunk of request) unsent += chunk;
    else if (step === "throw") throw new Error(`${tag} thrown`);
    else if (step === "flush") {
      response.write(`${unsent}${tag}\n`);
      unsent = "";
    } else await sleep(Number(step));
  }
  response.end(unsent + tag);
}

require("node:http")
  .createServer(async (request, response) => {
    running++;
    try {
      await serve(request, response);
    } finally {
      running--;
    }
  })
  .listen(process.env.PORT);
