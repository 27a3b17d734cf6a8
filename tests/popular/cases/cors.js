import cors from "cors";
import express from "express";

express().use(cors({ origin: /example\.com$/, credentials: true })).get("/", (_, response) => response.json({ ok: true })).listen(process.env.PORT);
