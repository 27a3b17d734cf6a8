// Computes for some milliseconds without waiting for anything.
const express = require("express");

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

express()
  .get("/compute", (_, response) => response.json(fibonacci(24)))
  .listen(process.env.PORT, "127.0.0.1");
