import { once } from "node:events";

import Redis from "ioredis";

export default async function ({ host, ports, password, ca, unique }) {
  const open = () => new Redis({ host, port: ports.redis, password, tls: { ca }, retryStrategy: null });
  const redis = open();
  await once(redis, "ready");
  const subscriber = open();
  try {
    await redis.set(unique, Buffer.from([0, 255]));
    const batch = await redis.multi().hset(`${unique}h`, { a: "é" }).hgetall(`${unique}h`).incr(`${unique}n`).exec();
    await subscriber.subscribe(unique);
    const [[, message]] = await Promise.all([once(subscriber, "message"), redis.publish(unique, "hello")]);
    return [await redis.getBuffer(unique), batch, message, await redis.incr(unique).catch((error) => error.message), await redis.quit()];
  } finally {
    redis.disconnect();
    subscriber.disconnect();
  }
}
