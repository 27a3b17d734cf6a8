// Does as wait.js, but passes the number through PostgreSQL first. The PG… variables say where the database is.
const { setTimeout: sleep } = require("node:timers/promises");
const express = require("express");
const { Pool } = require("pg");

const pool = new Pool({ max: Number(process.env.POOL_SIZE) });
let instance;

express()
  .get("/query", async (request, response) => {
    const { rows } = await pool.query("select $1::int as number", [request.query.number]);
    await sleep(Number(request.query.ms));
    response.json({ number: rows[0].number, instance: (instance ??= crypto.randomUUID()) });
  })
  .listen(process.env.PORT, "127.0.0.1");
