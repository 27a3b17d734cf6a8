import { createServer } from "node:http";

import yoga from "./_yoga.js";

createServer(yoga).listen(process.env.PORT);
