// Accepts a webhook only if it has a valid GitHub-style signature.
const { createHmac, timingSafeEqual } = require("node:crypto");
const { readFileSync } = require("node:fs");

const key = readFileSync("/secrets/webhook/key");

/** @param {{ request: { rawBody: Buffer, body: any, get(name: string): string | undefined } }} context */
module.exports = async function ({ request }) {
  const expected = Buffer.from(`sha256=${createHmac("sha256", key).update(request.rawBody).digest("hex")}`);
  const given = Buffer.from(request.get("x-hub-signature-256") ?? "");
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    return { status: 401, body: "The signature is wrong.\n" };
  }
  console.log(`got ${request.body.action}`);
  return { status: 200, body: { accepted: request.body.action } };
};
