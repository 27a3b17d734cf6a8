const { once } = require("node:events");
const readline = require("node:readline");
const promises = require("node:readline/promises");
const { PassThrough, Readable } = require("node:stream");
const { promisify } = require("node:util");

const { all, probes } = require("./_cases.cjs");

function conversation(module = readline) {
  const [input, output] = [new PassThrough(), new PassThrough({ encoding: "utf8" })];
  return { input, output, lines: module.createInterface({ input, output }) };
}

module.exports = probes([
  () => all([["a\nb\r\nc\rd"], ["a\r", "\nb\n\n"], [Buffer.from([0xc3]), Buffer.from([0xa9, 10])], ["a\u2028b"], []], (chunks) => Array.fromAsync(readline.createInterface({ input: Readable.from(chunks), crlfDelay: Infinity }))),
  async () => (await Array.fromAsync(readline.createInterface(Readable.from(Array(30).fill("a\n".repeat(100)))))).length,
  () => Array.fromAsync(readline.createInterface(new Readable({ read() { this.destroy(new RangeError("a")); } }))),
  async () => {
    const [{ input, output, lines }, seen] = [conversation(), []];
    for (const event of ["line", "pause", "resume", "close"]) lines.on(event, (...values) => seen.push([event, ...values]));
    lines.question("Name? ", (answer) => (seen.push(answer), lines.prompt()));
    lines.pause();
    lines.write("a\nb");
    input.end("c\nd");
    await once(lines, "close");
    return [seen, output.read(), lines.terminal, input.listenerCount("data"), await all([0], () => lines.question("", () => {}))];
  },
  () => all([readline, promises], async (module) => {
    const { input, lines } = conversation(module);
    const question = (module === readline ? promisify(lines.question) : lines.question).bind(lines);
    const controller = new AbortController();
    const dropped = all([controller.signal, AbortSignal.abort()], (signal) => question("a", { signal }));
    controller.abort();
    const answer = question("b");
    input.write("c\n");
    return [await dropped, await answer, lines.getPrompt()];
  }),
  () => once(readline.createInterface({ input: new PassThrough(), signal: AbortSignal.timeout(1) }), "close"),
  () => all([["cursorTo", 1], ["cursorTo", 1, 2], ["cursorTo", undefined, 2], ["cursorTo", NaN], ["moveCursor", -1, 2], ["moveCursor", 0, 0], ["clearLine", -1], ["clearLine", 0], ["clearScreenDown"], ["clearScreenDown", 1]], ([name, ...values]) => ((output) => [readline[name](output, ...values), output.read()])(conversation().output)),
  async () => {
    const { output } = conversation();
    await new promises.Readline(output).clearLine(1).rollback().cursorTo(0, 1).moveCursor(1, -1).commit();
    return output.read();
  },
]);
