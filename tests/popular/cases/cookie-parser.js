import cookieParser from "cookie-parser";
import express from "express";

const app = express().use(cookieParser("secret"));
app.get("/", (request, response) => response.cookie("plain", { a: "é" }).cookie("signed", "b", { signed: true }).json([request.cookies, request.signedCookies]));
app.listen(process.env.PORT);
