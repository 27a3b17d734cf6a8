// EventEmitter, and the functions that wait for its events.
const { AsyncLocalStorage } = require("node:async_hooks");
const EventEmitter = require("node:events");
const { probes } = require("./_cases.cjs");

const { EventEmitterAsyncResource, addAbortListener, getEventListeners, getMaxListeners, on, once, setMaxListeners } = EventEmitter;
const failures = (...works) => Promise.all(works.map(async (work) => { try { return await work(); } catch (error) { return `${error.code}: ${error.message}`; } }));
const [first, second] = [function first() {}, function second() {}];

module.exports = probes([
  () => [Object.keys(EventEmitter.prototype).sort(), new EventEmitter().on("a", first).on("a", second).once("b", first)._events.a, Object.entries(new EventEmitter())],
  () => failures(() => new EventEmitter().on("a", null), () => new EventEmitter().off("a", {}), () => new EventEmitter().setMaxListeners(-1), () => (EventEmitter.defaultMaxListeners = "1"), () => new EventEmitter({ captureRejections: 1 })),
  () => failures(() => new EventEmitter().emit("error"), () => new EventEmitter().emit("error", { a: 1 }), () => new EventEmitter().emit("error", new Error("own"))),
  () => failures(() => once({}, "a"), () => once(new EventEmitter(), "a", null), () => once(new EventEmitter(), "a", { signal: 1 }), () => on(new EventEmitter(), "a", { highWaterMark: 0 }), () => getEventListeners(1), () => setMaxListeners(1, {}), () => addAbortListener({}, first)),
  () => {
    const [emitter, seen] = [new EventEmitter(), []];
    for (const change of ["newListener", "removeListener"]) emitter.on(change, (name, listener) => seen.push([change, name, (listener.listener ?? listener).name]));
    emitter.once("a", first).prependListener("a", second).once(Symbol.for("b"), first).emit(Symbol.for("b"));
    return [emitter.listeners("a"), emitter.listenerCount("a", first), emitter.eventNames(), emitter.removeAllListeners().eventNames(), seen];
  },
  () => {
    const [emitter, seen] = [new EventEmitter(), []];
    const late = () => seen.push("late");
    emitter.on("a", () => emitter.off("a", late).on("a", () => seen.push("added"))).on("a", late).emit("a");
    return seen;
  },
  async () => {
    const warned = once(process, "warning");
    new EventEmitter().setMaxListeners(1).on("a", first).on("a", second).on("a", first);
    const [{ name, message, count, type }] = await warned;
    return [name, message, count, type];
  },
  async () => {
    const emitter = new EventEmitter({ captureRejections: true }).on("a", () => Promise.reject(new Error("late")));
    emitter.emit("a");
    return (await once(emitter, "error"))[0].message;
  },
  async () => {
    const [emitter, seen] = [new EventEmitter(), []];
    const events = on(emitter, "a", { close: ["end"] });
    for (const name of ["a", "a", "end", "a"]) emitter.emit(name, seen.length, name);
    for await (const values of events) seen.push(values);
    return [seen, emitter.eventNames()];
  },
  async () => {
    const [emitter, controller] = [new EventEmitter(), new AbortController()];
    controller.signal.addEventListener("abort", (event) => event.stopImmediatePropagation(), { once: true });
    const waits = failures(() => once(emitter, "a", { signal: controller.signal }), () => on(emitter, "a", { signal: controller.signal }).next());
    controller.abort();
    return [await waits, emitter.eventNames(), getEventListeners(controller.signal, "abort")];
  },
  () => {
    const target = new EventTarget();
    const before = getMaxListeners(target);
    setMaxListeners(3, target);
    return [before, getMaxListeners(target), getMaxListeners(new AbortController().signal)];
  },
  () => {
    const storage = new AsyncLocalStorage();
    const emitter = storage.run("made", () => new EventEmitterAsyncResource({ name: "a" }));
    let store;
    storage.run("emitted", () => emitter.on("a", () => (store = storage.getStore())).emit("a"));
    return [store, emitter.asyncResource.eventEmitter === emitter];
  },
  async () => (await once(new EventEmitter(), "newListener"))[0],
  async () => {
    const emitter = new EventEmitter();
    const events = on(emitter, "a", { close: ["end"] });
    let [emitted, inOrder] = [0, 0];
    while (emitted < 3000) emitter.emit("a", emitted++);
    for await (const [count] of events) {
      if (count === inOrder) inOrder++;
      if (emitted < 3100) emitter.emit("a", emitted++);
      else emitter.emit("end");
    }
    return inOrder;
  },
]);
