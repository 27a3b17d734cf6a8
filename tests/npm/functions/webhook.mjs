import { createHmac, timingSafeEqual } from "node:crypto";

export default async ({ request }) => {
  const signature = Buffer.from(request.get("X-Signature").replace("sha256=", ""), "hex");
  const key = await crypto.subtle.importKey("raw", new TextEncoder().encode("secret"), { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  const verdicts = [
    timingSafeEqual(signature, createHmac("sha256", "secret").update(request.rawBody).digest()),
    await crypto.subtle.verify("HMAC", key, signature, request.rawBody),
  ];
  return { status: verdicts.includes(true) ? 200 : 401, body: verdicts };
};
