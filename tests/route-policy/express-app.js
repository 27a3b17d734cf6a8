// The handlers of loose.js, as Express routes them by default.
const app = require("express")();
const handler = (name) => (request, response) => response.set("x-handler", name).end();
const [guarded, open] = [handler("guarded"), handler("open")];

app.use((request, response, next) => (request.hostname === "internal.example" ? guarded(request, response) : next()));
app.get("/admin/health", open);
app.use("/admin", guarded);
app.get(["/report", "/users/:id/secret"], guarded);
app.delete(/^\/orders\/\d+\/?$/i, guarded);
app.use(open);
app.listen(process.env.PORT);
