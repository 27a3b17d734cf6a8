import { createServer } from "node:http";

import connect from "connect";

const app = connect();
app.use("/users", (request, response) => response.end(`${request.url} of ${request.originalUrl}`));
createServer(app).listen(process.env.PORT);
