const app = require("express")();

require("node:http").createServer((req, res) => res.end("metrics")).listen(0);
setInterval(() => {}, 1000);
setTimeout(() => app.get("/", (req, res) => res.send("added during set-up")).listen(process.env.PORT), 300);
module.exports = app;
