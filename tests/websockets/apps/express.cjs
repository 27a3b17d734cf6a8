const app = require("express")();

require("express-ws")(app);
app.ws("/echo", (ws, request) => ws.on("message", (text) => ws.send(`${request.query.name} ${text}`)));
app.listen(process.env.PORT);
