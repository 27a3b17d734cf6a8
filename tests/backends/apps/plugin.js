// What `fastify start` runs.
export default async function (fastify, _options) {
  fastify.get("/", async () => "registered");
}
