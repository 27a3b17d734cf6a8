import express from "express";
import serveStatic from "serve-static";

express().use(serveStatic(`${import.meta.dirname}/_public`, { etag: false, lastModified: false, maxAge: "1d" })).listen(process.env.PORT);
