import Koa from "koa";

const app = new Koa();
app.use(async (context, next) => {
  await next();
  context.set("X-Seen", context.method);
});
app.use((context) => {
  context.assert(context.path === "/", 403, "Keep out");
  context.body = { query: context.query };
});
app.listen(process.env.PORT);
