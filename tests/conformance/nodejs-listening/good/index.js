const fs = require("node:fs");
const http = require("node:http");

const drawnWhileLoading = Math.random();
let count = 0;

const actions = {
  echo: (body) => body,
  variable: (name) => process.env[name],
  read: (path) => fs.readFileSync(path, "utf8"),
  log: (line) => console.log(line),
  count: () => ++count,
  random: Math.random,
  loaded: () => drawnWhileLoading,
};

const server = http.createServer((request, response) => {
  const word = request.headers["x-do"];
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const answer = String(actions[word](Buffer.concat(chunks).toString()));
    response.writeHead(word === "echo" ? 201 : 200, { "x-seen": `${request.method} ${request.url.split("?")[1]}` });
    response.end(answer);
  });
});
server.listen(3000);
