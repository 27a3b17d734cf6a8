const app = require("express")();

app.get("/", (req, res) => res.send("exported by name"));

exports.app = app;
