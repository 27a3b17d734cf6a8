import dns from "node:dns";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import net from "node:net";
import { buffer, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { answering, story, thrown } from "./_sockets.mjs";

const open = ({ ports }, options) => net.connect({ host: "127.0.0.1", port: ports.plain, ...options });
const failureOf = async (socket) => (await once(socket, "error"))[0];
const answers = (...addresses) => (_host, _options, done) => setImmediate(done, null, addresses.map((address) => ({ address, family: 4 })));

export default answering({
  echo: ({ ports }) => story(net.connect(ports.plain, "localhost").end("echo\né")),
  async states(settings) {
    const socket = new net.Socket();
    const seen = [];
    const note = () => seen.push([socket.readyState, socket.connecting, socket.pending, socket.bytesRead, socket.bytesWritten]);
    note();
    socket.connect(String(settings.ports.plain), "127.0.0.1").write(Buffer.from("echo\nabc"));
    note();
    await once(socket.setNoDelay().setKeepAlive(true, 5000), "data");
    note();
    seen.push([socket.remoteAddress, socket.remoteFamily, socket.remotePort, socket.localAddress, socket.address().port === socket.localPort]);
    await once(socket.end(), "close");
    note();
    return [seen, await story(socket.connect(settings.ports.plain, "127.0.0.1").end("echo\nagain"))];
  },
  async halfOpen(settings) {
    const socket = open(settings, { allowHalfOpen: true });
    socket.write("bye\n");
    await once(socket.resume(), "end");
    await sleep(1);
    return [socket.readyState, await story(socket.end("more"))];
  },
  async writeAfterPeerEnded(settings) {
    const socket = open(settings);
    socket.write("bye\n");
    await once(socket.resume(), "close");
    return new Promise((resolve) => socket.write("late", (error) => resolve([error.code, error.message])));
  },
  async backpressure(settings) {
    const socket = open(settings);
    socket.write("count\n");
    for (let round = 0; round < 8; round++) if (!socket.write(Buffer.alloc(1 << 20))) await once(socket, "drain");
    socket.cork();
    for (const part of ["a", "é", new Uint8Array(3)]) socket.write(part);
    return text(socket.end());
  },
  async pausedReader(settings) {
    const socket = open(settings).end("flood\n");
    await once(socket, "readable");
    await sleep(20);
    return [socket.readableLength < 200_000, (await buffer(socket)).equals(Buffer.alloc(3_000_000, "abc"))];
  },
  async destroyWhilePeerDoesNotRead(settings) {
    const socket = open(settings);
    socket.write("deaf\n");
    await once(socket, "data");
    socket.write(Buffer.alloc(12 << 20));
    await sleep(20);
    return [socket.writableNeedDrain, await story(socket.destroy())];
  },
  async onread(settings) {
    const parts = [];
    const callback = (length, bytes) => parts.push(bytes.toString("utf8", 0, length));
    return [await story(open(settings, { onread: { buffer: Buffer.alloc(2), callback } }).end("echo\nabcde")), parts];
  },
  timeout(settings) {
    const socket = open(settings).on("connect", () => socket.setTimeout(10, () => socket.destroy()));
    return story(socket);
  },
  unref: (settings) => story(open(settings).unref().end("echo\nheard")),
  reset(settings) {
    const socket = open(settings);
    socket.write("reset\n");
    return story(socket);
  },
  async refused({ ports }) {
    const error = await failureOf(net.connect(ports.closed, "127.0.0.1"));
    return { message: error.message, ...error };
  },
  async everyAddressRefuses({ ports }) {
    const error = await failureOf(net.connect({ host: "two.test", port: ports.closed, lookup: answers("127.0.0.1", "127.0.0.2") }));
    return [error.name, error.code, error.errors.map(({ message }) => message)];
  },
  async secondAddress(settings) {
    const socket = open(settings, { host: "two.test", lookup: answers("127.0.0.2", "127.0.0.1") });
    return [await story(socket.on("ready", () => socket.end("echo\nsecond"))), socket.autoSelectFamilyAttemptedAddresses];
  },
  aborted(settings) {
    const controller = new AbortController();
    return story(open(settings, { signal: controller.signal }).on("ready", () => controller.abort()));
  },
  destroyedEarly: (settings) => story(open(settings, { host: "localhost" }).destroy()),
  neverConnected: () => new Promise((resolve) => new net.Socket().on("error", (error) => resolve(error.code)).write("a")),
  wrongArguments: () => [() => net.connect(), () => net.connect(70_000), () => net.connect({ port: true }), () => new net.Socket().setTimeout(-1), () => dns.lookup("a"), () => dns.lookup("a", 5, () => {})].map(thrown),
  isIP: () => ["1.2.3.4", "1.2.3", "01.2.3.4", "::", "::1", "::ffff:1.2.3.4", "fe80::1%eth0", "1::2::3", "abc", "", undefined].map(net.isIP),
  blockList() {
    const list = new net.BlockList();
    list.addAddress("1.2.3.4");
    list.addRange("10.0.0.1", "10.0.0.9");
    list.addSubnet("192.168.1.7", 24);
    list.addSubnet("fc00::", 7, "ipv6");
    const probes = [["1.2.3.4"], ["1.2.3.5"], ["10.0.0.9"], ["10.0.0.10"], ["192.168.1.0"], ["::ffff:1.2.3.4", "ipv6"], ["fdff::1", "ipv6"], ["fe00::", "ipv6"], ["fdff::1"], ["junk"]];
    return [list.rules, probes.map((probe) => list.check(...probe)), thrown(() => list.addSubnet("1.1.1.1", 33)), thrown(() => list.addAddress("junk"))];
  },
  socketAddress: () => [new net.SocketAddress(), new net.SocketAddress({ address: "0:0::FFFF:102:304", family: "IPv6", port: 1 })].map(({ address, family, port }) => [address, family, port]),
  lookup: async () => [await lookup("localhost", 4), await promisify(dns.lookup)("localhost", { family: 4, all: true }), await lookup("::1"), dns.NOTFOUND, dns.promises.lookup === lookup],
});
