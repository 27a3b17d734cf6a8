import compression from "compression";
import express from "express";

express().use(compression()).get("/", (_, response) => response.send("é".repeat(2000))).listen(process.env.PORT);
