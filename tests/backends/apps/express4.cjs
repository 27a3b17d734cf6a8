// As express-generator's bin/www does it.
const http = require("node:http");

const app = require("./_express.cjs")(require("express4"));

const server = http.createServer(app);
server.listen(process.env.PORT || "3000");
server.on("listening", () => console.log(`Listening on port ${server.address().port}`));
