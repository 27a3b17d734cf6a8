const fastify = require("fastify");

function build() {
  return fastify().get("/", async () => "built");
}

if (require.main === module) build().listen({ port: process.env.PORT });
else module.exports = build;
