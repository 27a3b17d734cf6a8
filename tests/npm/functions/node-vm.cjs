const vm = require("node:vm");

const { all, probes } = require("./_cases.cjs");

const after = (code, object = {}) => [vm.runInNewContext(code, object), object];
const placeOf = (work) => Promise.resolve().then(work).catch((error) => error.stack.match(/at .*?(own\.js:\d+)/)[1]);

module.exports = probes([
  () => all(["a += 1", "var b = a; c = 3; this.d = 4; let e = 5; e", "function f() {} typeof f", "delete a", "'use strict'; g = 1", "missing", "typeof missing", "Object.keys(globalThis).join()", "1 +"], (code) => after(code, { a: 1 })),
  () => vm.runInNewContext("[typeof process, typeof require, typeof setTimeout, typeof performance, typeof console.log, typeof Intl].join()"),
  () => [vm.runInNewContext("[]") instanceof Array, Array.isArray(vm.runInNewContext("[]")), vm.runInNewContext("Array.prototype.own = 1"), [].own, after("Date", { Date: 1 })],
  () => {
    const context = vm.createContext({ gone: 1 });
    vm.runInContext("var count = 0; const step = 2; function add() { count += step + late; }", context);
    context.late = 1;
    context.add();
    const seen = [context.count];
    Object.assign(context, { count: 10, add: 5 });
    delete context.gone;
    return [seen, vm.runInContext("[count, step, add, typeof gone].join()", context), vm.isContext(context), vm.isContext({}), vm.createContext(context) === context];
  },
  async () => ((object) => vm.runInNewContext("(async () => { await 0; known = 1; added = 2; })()", object).then(() => object))({ known: 0 }),
  () => ((object) => [vm.runInNewContext("window === this", Object.assign(object, { window: object }))])({}),
  () => ((context) => [vm.runInContext("() => { let local; local = late = 1; }", context)(), context, vm.runInContext("try { local } catch (error) { error.name }", context)])(vm.createContext()),
  () => all([Object.freeze({ a: 1 }), Object.create({ a: 2 }), { get a() { return 3; } }, new Proxy({ a: 4 }, {})], (object) => vm.runInNewContext("a", object)),
  () => ((script) => [1, 2].map((a) => script.runInNewContext({ a })))(new vm.Script("a * 2")),
  () => [vm.runInThisContext("var fromScript = typeof process; typeof require"), globalThis.fromScript, vm.runInThisContext("[]") instanceof Array],
  () => all([() => new vm.Script("("), () => vm.runInContext("1", {}), () => vm.isContext(1), () => vm.runInThisContext("1", { timeout: 0 }), () => new vm.Script("1", { filename: 1 }), () => vm.compileFunction(1)], (work) => work()),
  () => all([vm.runInThisContext, (code, options) => vm.runInNewContext(code, {}, options)], (run) => run("try { for (;;); } catch {}", { timeout: 10 })),
  () => all([() => vm.runInThisContext("\nnull.a", "own.js"), () => vm.runInNewContext("null.a", {}, { filename: "own.js", lineOffset: 4 }), vm.compileFunction("\n\nnull.a", [], { filename: "own.js" })], placeOf),
  () => vm.compileFunction("return a + b + c // sum", ["a"], { parsingContext: vm.createContext({ b: 2 }), contextExtensions: [{ c: 3 }] })(1),
  () => vm.runInNewContext("[(1234.5).toLocaleString('de'), 'a'.localeCompare('B'), new Date(0).toLocaleDateString('fr', { timeZone: 'UTC' }), [1e3].toLocaleString('en')].join()"),
  () => vm.runInNewContext("`${typeof Atomics} ${typeof InternalError}`"),
  () => vm.compileFunction("}; {"),
]);
