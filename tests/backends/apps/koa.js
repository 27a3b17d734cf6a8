import app from "./_koa.js";

app.listen(process.env.PORT);
