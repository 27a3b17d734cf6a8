const app = require("express")();

setInterval(() => {}, 1000);
setTimeout(() => app.get("/", (req, res) => res.send("added during set-up")).listen(process.env.PORT), 300);
module.exports = app;
