const fs = require("node:fs");
const echo = require("./echo.js");

const drawnWhileLoading = Math.random();
let count = 0;

module.exports = async ({ request }) => {
  const body = request.rawBody.toString();
  const actions = {
    variable: () => process.env[body],
    read: () => fs.readFileSync(body, "utf8"),
    log: () => console.log(body),
    count: () => ++count,
    random: Math.random,
    loaded: () => drawnWhileLoading,
  };
  const word = request.get("x-do");
  return word === "echo" ? echo(request, body) : { status: 200, body: String(actions[word]()) };
};
