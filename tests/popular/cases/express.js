import express from "express";

const app = express();
app.use(express.json());
app.get("/", (request, response) => response.send(`Hello, ${request.query.name}`));
app.post("/users/:id", (request, response) => response.status(201).cookie("seen", "1").json([request.params, request.body]));
app.listen(process.env.PORT);
