import app from "./_koa.js";

export default app.callback();
