import express from "express";
import { createProxyMiddleware } from "http-proxy-middleware";

import { mock } from "./_shared.js";

express().use("/api", createProxyMiddleware({ target: mock, changeOrigin: true })).listen(process.env.PORT);
