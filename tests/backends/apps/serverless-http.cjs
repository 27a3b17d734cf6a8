const express = require("express");
const serverless = require("serverless-http");

const app = express().use(express.json());
app.get("/users/:id", (req, res) => res.json({ id: req.params.id, query: req.query, isLocal: req.ip.endsWith("127.0.0.1") }));
app.post("/echo", (req, res) => res.status(201).json(req.body));
app.delete("/echo", (req, res) => res.sendStatus(204));
app.get("/cookies", (req, res) => res.cookie("a", "1").cookie("b", "2").send(req.headers.cookie));
app.get("/stream", (req, res) => (res.type("png").write(Buffer.from([255, 0])), res.end(Buffer.from([254]))));
app.get("/throws", (req, res) => res.sendStatus(403));

module.exports.handler = serverless(app, { binary: ["image/*"] });
