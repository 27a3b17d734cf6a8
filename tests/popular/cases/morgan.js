import express from "express";
import morgan from "morgan";

const lines = [];
const app = express().use(morgan(":method :url HTTP/:http-version :status :res[content-length] :response-time ms", { stream: { write: (line) => lines.push(line.replace(/[\d.]+ ms/, "some ms")) } }));
app.get("/", (_, response) => response.json(lines));
app.listen(process.env.PORT);
