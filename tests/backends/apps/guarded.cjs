const app = require("express")();

app.get("/", (req, res) => res.json([module.parent, process.argv[1] === __filename, app.get("ready")]));

if (require.main === module) setTimeout(() => app.set("ready", true).listen(process.env.PORT), 20);
module.exports = app;
