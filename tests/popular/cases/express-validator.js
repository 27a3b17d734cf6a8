import express from "express";
import { body, matchedData, validationResult } from "express-validator";

const app = express().use(express.json());
app.post("/", body("email").trim().isEmail(), body("age").isInt({ min: 18 }).toInt(), (request, response) => response.json([validationResult(request).array(), matchedData(request)]));
app.listen(process.env.PORT);
