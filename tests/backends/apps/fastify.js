import app from "./_fastify.js";

await app.listen({ port: process.env.PORT });
