// Usage: node broker-client.mjs NAME ADDRESS PORT USER PASSWORD, in a directory of certificates, for broker.sh's brokers.
// Reads a JSON array [METHOD, ARGUMENT...] from each line, and prints the method's result as a line of JSON.

import { createInterface } from "node:readline";

/** @typedef {{ body: string, contentType?: string, headers?: Record<string, unknown>, isPersistent?: boolean }} Message */

/**
 * @typedef {object} Client
 * @property {(topic: string) => Promise<unknown>} create
 * @property {(topic: string) => Promise<unknown>} delete
 * @property {(topic: string, message: Message) => Promise<unknown>} publish
 * @property {(topic: string, body: string) => Promise<unknown>} publishOdd Adds headers that HTTP cannot carry.
 * @property {(topic: string) => Promise<Message | null>} take
 * @property {(topic: string) => Promise<number>} backlog Counts what is left for consumers. RabbitMQ omits what they hold.
 */

const [name, address, port, user, password] = process.argv.slice(2);

/** @returns {Promise<Client & { addConsumer(topic: string, config: object): Promise<unknown> }>} */
async function connectToNats() {
  const { connect, headers } = await import("nats");
  const tls = { caFile: "ca.pem", certFile: "client.pem", keyFile: "client.key" };
  const options = name === "tls-nats" ? { servers: `localhost:${port}`, token: password, tls } : { user, pass: password };
  const connection = await connect({ servers: `${address}:${port}`, ...options });
  const { streams, consumers } = await connection.jetstreamManager();

  /** @type {Client["publish"]} */
  function publish(topic, message) {
    const own = headers();
    if (message.contentType) own.set("Content-Type", message.contentType);
    for (const [key, value] of Object.entries(message.headers ?? {})) own.set(key, String(value));
    return connection.jetstream().publish(topic, message.body, { headers: own });
  }

  return {
    create: (topic) => streams.add({ name: topic, subjects: [topic, `${topic}.>`], max_msg_size: 512 * 1024 }),
    delete: (topic) => streams.delete(topic),
    addConsumer: (topic, config) => consumers.add(topic, config),
    publish,
    publishOdd(topic, body) {
      const block = Buffer.from("NATS/1.0 408 Odd\r\nBinary: \xff\r\nno colon\r\nContent-Length: 1\r\nKept: 7\r\n\r\n", "latin1");
      return connection.request(topic, body, { headers: Object.assign(headers(), { encode: () => block }), timeout: 60_000 });
    },
    async take(topic) {
      const { state } = await streams.info(topic);
      if (state.messages === 0) return null;
      const stored = await streams.getMessage(topic, { seq: state.first_seq });
      await streams.deleteMessage(topic, stored.seq, false);
      const all = Object.fromEntries([...stored.header].map(([key, values]) => [key, values.join()]));
      return { body: stored.string(), contentType: all["Content-Type"], headers: all };
    },
    async backlog(topic) {
      const all = await consumers.list(topic).next();
      return all.reduce((sum, consumer) => sum + consumer.num_pending + consumer.num_ack_pending, 0);
    },
  };
}

/** @returns {Promise<Client & { exists(topic: string): Promise<boolean> }>} */
async function connectToRabbitmq() {
  const { connect } = await import("amqplib");
  const connection = await connect(`amqp://${user}:${password}@${address}:${port}`);
  const channel = await connection.createConfirmChannel();

  /** @type {Client["publish"]} */
  function publish(topic, { body, contentType, headers }) {
    channel.sendToQueue(topic, Buffer.from(body), { contentType, headers });
    return channel.waitForConfirms();
  }

  return {
    // Declaring this queue again would fail without the same argument.
    create: (topic) => channel.assertQueue(topic, { durable: true, maxLength: 1000 }),
    delete: (topic) => channel.deleteQueue(topic),
    async exists(topic) {
      // The broker answers no by closing the channel.
      const probe = (await connection.createChannel()).on("error", () => {});
      return probe.checkQueue(topic).then(() => probe.close()).then(() => true, () => false);
    },
    publish,
    publishOdd(topic, body) {
      const nested = Array.from({ length: 500 }).reduce((inner) => [inner], "deep");
      return publish(topic, { body, headers: { binary: Buffer.of(255), nested, "a b": "\r\n", "content-length": 1, kept: 7 } });
    },
    async take(topic) {
      const message = await channel.get(topic, { noAck: true });
      if (!message) return null;
      const { contentType, headers, deliveryMode } = message.properties;
      return { body: message.content.toString(), contentType, headers, isPersistent: deliveryMode === 2 };
    },
    backlog: async (topic) => (await channel.checkQueue(topic)).messageCount,
  };
}

/** @type {Record<string, Function>} */
const client = name === "rabbitmq" ? await connectToRabbitmq() : await connectToNats();
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...parameters] = JSON.parse(line);
  const result = await client[method](...parameters);
  console.log(JSON.stringify(["take", "backlog", "exists"].includes(method) ? result : null));
}
process.exit();
