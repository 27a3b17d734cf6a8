const app = require("express")();

app.get("/", (req, res) => res.json({ isMain: require.main === module }));

exports.app = app;
