// Waits for `ms` milliseconds, and then answers with the request's number.
const { setTimeout: sleep } = require("node:timers/promises");
const express = require("express");

// It is drawn in a request, since whatever is drawn while loading is the same in every instance of a snapshot.
let instance;

express()
  .get("/wait", async (request, response) => {
    await sleep(Number(request.query.ms));
    response.json({ number: Number(request.query.number), instance: (instance ??= crypto.randomUUID()) });
  })
  .listen(process.env.PORT, "127.0.0.1");
