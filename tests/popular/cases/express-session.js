import express from "express";
import session from "express-session";

const app = express().use(session({ secret: "secret", resave: false, saveUninitialized: true, genid: () => "fixed" }));
app.get("/", (request, response) => response.json((request.session.views = (request.session.views ?? 0) + 1)));
app.listen(process.env.PORT);
