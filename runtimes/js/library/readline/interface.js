// What the interfaces of readline and readline/promises share: splitting a stream into lines, and prompting for one.
"use strict";

const { aborted, coded, integer, unsupported, wrongType, wrongValue } = require("../internal/errors.js");
const EventEmitter = require("../node/events.js");

/** @type {any} */
const { StringDecoder } = require("../node/string_decoder.js");

const LEAST_CRLF_DELAY_MS = 100;
/** An iterator pauses the input when this many lines wait for it. */
const HIGH_WATER_LINES = 1024;

/** @type {(lines: Interface, query: string, answer: (line: string) => void, signal: any, abandon?: (error: Error) => void) => void} */
let ask;

/** @param {any} options */
function checkOptions({ input, completer, history, historySize, tabSize, signal }) {
  if (completer !== undefined && typeof completer !== "function") throw wrongValue("completer", completer);
  if (history !== undefined && !Array.isArray(history)) throw wrongType("history", "an instance of Array", history);
  if (historySize !== undefined && typeof historySize !== "number") throw wrongType("historySize", "of type number", historySize);
  if (historySize !== undefined && !(historySize >= 0)) throw coded(RangeError, "ERR_OUT_OF_RANGE", `The value of "historySize" is out of range. It must be >= 0. Received ${historySize}`);
  if (tabSize !== undefined) integer("tabSize", tabSize, 1);
  if (signal) checkSignal(signal);
  if (typeof input?.on !== "function") throw wrongType("input", "a readable stream", input);
}

/** @param {any} signal */
function checkSignal(signal) {
  if (typeof signal?.aborted !== "boolean") throw wrongType("options.signal", "an instance of AbortSignal", signal);
}

class Interface extends EventEmitter {
  #decoder = new StringDecoder("utf8");
  /** The start of a line that has not ended. */
  #partial = "";
  /** When a chunk last ended with a carriage return, whose line feed may be in the next. */
  #returnAt = 0;
  #prompt;
  /** @type {{ answer: (line: string) => void, formerPrompt: string } | undefined} */
  #question;
  /** @type {AsyncIterableIterator<string> | undefined} */
  #iterator;
  line = "";

  static {
    ask = (lines, query, answer, signal, abandon) => lines.#ask(query, answer, signal, abandon);
  }

  /** @param {any} input the stream, or options @param {any} [output] @param {unknown} [completer] @param {boolean} [terminal] */
  constructor(input, output, completer, terminal) {
    super();
    const options = input?.input ? input : { input, output, completer, terminal };
    checkOptions(options);
    this.input = options.input;
    this.output = options.output;
    this.completer = options.completer;
    this.history = options.history ?? [];
    this.historySize = options.historySize ?? 30;
    this.crlfDelay = Math.max(options.crlfDelay || 0, LEAST_CRLF_DELAY_MS);
    this.terminal = Boolean(options.terminal ?? this.output?.isTTY);
    if (this.terminal && this.output) throw unsupported("Editing lines in a terminal", "pass terminal: false");
    this.#prompt = options.prompt ?? "> ";
    this.#listen(options.signal);
    this.input.resume();
  }

  /** @param {AbortSignal | undefined} signal */
  #listen(signal) {
    const close = () => this.close();
    const listeners = Object.entries({
      data: (/** @type {any} */ chunk) => this.#receive(chunk),
      error: (/** @type {unknown} */ error) => this.emit("error", error),
      end: () => {
        if (this.#partial) this.emit("line", this.#partial);
        this.close();
      },
    });
    for (const [event, listener] of listeners) this.input.on(event, listener);
    if (signal?.aborted) process.nextTick(close);
    else signal?.addEventListener("abort", close);
    this.once("close", () => {
      for (const [event, listener] of listeners) this.input.removeListener(event, listener);
      signal?.removeEventListener("abort", close);
    });
  }

  /** @param {any} chunk */
  #receive(chunk) {
    if (chunk === undefined) return;
    let text = this.#decoder.write(chunk);
    if (this.#returnAt && text[0] === "\n" && Date.now() - this.#returnAt <= this.crlfDelay) text = text.slice(1);
    this.#returnAt = text.endsWith("\r") ? Date.now() : 0;
    // Splitting by a string is much faster than by a pattern.
    const lines = text.includes("\r") ? text.replaceAll("\r\n", "\n").replaceAll("\r", "\n").split("\n") : text.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() ?? "";
    for (const line of lines) {
      if (this.#question) this.#endQuestion()?.(line);
      else this.emit("line", line);
    }
  }

  /** @param {string} query @param {(line: string) => void} answer @param {any} signal @param {(error: Error) => void} [abandon] */
  #ask(query, answer, signal, abandon) {
    if (signal) checkSignal(signal);
    if (signal?.aborted) return abandon?.(aborted(signal));
    if (this.closed) throw coded(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    const cancel = () => {
      if (this.#endQuestion()) this.output?.write("\r\n");
      abandon?.(aborted(signal));
    };
    signal?.addEventListener("abort", cancel, { once: true });
    if (!this.#question) {
      this.#question = { answer: (line) => (signal?.removeEventListener("abort", cancel), answer(line)), formerPrompt: this.#prompt };
      this.#prompt = query;
    }
    this.prompt();
  }

  /** Returns the function that waited for the answer. */
  #endQuestion() {
    const question = this.#question;
    this.#prompt = question?.formerPrompt ?? this.#prompt;
    this.#question = undefined;
    return question?.answer;
  }

  get columns() {
    return this.output?.columns || Infinity;
  }

  getPrompt() {
    return this.#prompt;
  }

  /** @param {string} prompt */
  setPrompt(prompt) {
    this.#prompt = prompt;
  }

  prompt() {
    if (this.paused) this.resume();
    this.output?.write(this.#prompt);
  }

  getCursorPos() {
    const rows = this.#prompt.split("\n");
    return { cols: rows.at(-1).length, rows: rows.length - 1 };
  }

  /** Handles text as if the input had given it. @param {unknown} text */
  write(text) {
    if (this.paused) this.resume();
    this.#receive(text);
  }

  pause() {
    if (this.paused) return undefined;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume() {
    if (!this.paused) return undefined;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close() {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit("close");
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.asyncIterator]() {
    return (this.#iterator ??= iterate(this));
  }
}

/**
 * @param {any} lines
 * @returns {AsyncIterableIterator<string>}
 */
function iterate(lines) {
  const events = EventEmitter.on(lines, "line", { close: ["close"], highWaterMark: HIGH_WATER_LINES });
  return {
    next: () => events.next().then((/** @type {any} */ step) => (step.done ? step : { value: step.value[0], done: false })),
    return: () => events.return(),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = { Interface, ask };
