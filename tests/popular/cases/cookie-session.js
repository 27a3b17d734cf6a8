import cookieSession from "cookie-session";
import express from "express";

const app = express().use(cookieSession({ name: "session", keys: ["secret"] }));
app.get("/", (request, response) => response.json((request.session.views = (request.session.views ?? 0) + 1)));
app.listen(process.env.PORT);
