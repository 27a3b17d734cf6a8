import { createServer } from "node:http";

import bodyParser from "body-parser";

const [json, form] = [bodyParser.json({ limit: 100 }), bodyParser.urlencoded({ extended: true })];

createServer((request, response) => {
  const end = (error) => response.writeHead(error?.status ?? 200).end(JSON.stringify(error?.type ?? request.body));
  json(request, response, (error) => (error ? end(error) : form(request, response, end)));
}).listen(process.env.PORT);
