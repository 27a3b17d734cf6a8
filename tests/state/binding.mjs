// Checks `env.STATE`. A request runs the check that its path names, and gets the failure's stack if there is one. The
// function needs --state-ttl 1h and --state-max-value-bytes 100000.
import assert from "node:assert/strict";
import imported from "scission:state";

const HOUR = 3600;
const now = () => Math.floor(Date.now() / 1000);
const refused = (promise, code, message = /./) => assert.rejects(promise, { name: "StateError", code, message });
const streamOf = (...chunks) => ReadableStream.from(chunks.map((chunk) => Buffer.from(chunk)));

const checks = {
  async values(state) {
    assert.equal(state, imported);
    for (const type of [undefined, "text", "json", "arrayBuffer", "stream"]) assert.equal(await state.get("missing", type), null);
    assert.equal(await state.put("k", '{"é":"😀"}'), undefined);
    assert.equal(await state.get("k", { cacheTtl: 60 }), '{"é":"😀"}');
    assert.deepEqual(await state.get("k", { type: "json" }), { é: "😀" });
    assert.equal(await new Response(await state.get("k", "stream")).text(), '{"é":"😀"}');

    const bytes = Uint8Array.from({ length: 90_000 }, (_, index) => index);
    for (const [value, stored] of [
      ["", ""],
      [12, "12"],
      ["\ufeffa\0\ud800", "\ufeffa\0\ufffd"],
      [bytes.buffer, bytes],
      [new DataView(bytes.buffer, 254, 3), [254, 255, 0]],
      [streamOf("in ", "", "parts"), "in parts"],
    ]) {
      await state.put("k", value);
      assert.ok(Buffer.from(await state.get("k", "arrayBuffer")).equals(Buffer.from(stored)));
    }
    const reused = Buffer.from("before");
    await Promise.all([state.put("k", reused), reused.fill(0)]);
    assert.equal(await state.get("k"), "before");
    await state.delete("k");
    await state.delete("k");
    assert.equal(await state.get("k"), null);
  },

  async keys(state) {
    const keys = ["a/../b", "a/cas", "a/increment", "/", "?x=1#y", "50% + 1", "é\n😀", "__proto__", "7", "é".repeat(512)];
    for (const key of keys) await state.put(key, key);
    assert.deepEqual([...(await state.get([...keys, "missing"]))], [...keys.map((key) => [key, key]), ["missing", null]]);
    for (const key of keys) assert.equal((await state.list({ prefix: key })).keys[0].name, key);
    assert.equal(await state.get(7), "7");
  },

  /** Only some reads go over HTTP, so this makes many, and they must all agree. */
  async metadata(state) {
    const [metadata, expiration] = [{ note: "100% é\r\n", list: [1] }, now() + 2 * HOUR];
    await state.put("m", "\ufeffé", { metadata, expiration });
    const { version } = await state.getWithMetadata("m");
    const entry = { value: "\ufeffé", metadata, version, expiration, cacheStatus: null };
    assert.deepEqual(await state.getWithMetadata("m"), entry);
    // Among so many reads, one goes over HTTP.
    const expected = JSON.stringify(await state.getWithMetadata("m"));
    for (let read = 0; read < 4100; read++) assert.equal(JSON.stringify(await state.getWithMetadata("m")), expected);
    assert.deepEqual([...(await state.getWithMetadata(["m", "missing"]))], [["m", entry], ["missing", null]]);
    assert.deepEqual(await state.getWithMetadata("missing"), { value: null, metadata: null, version: 0, cacheStatus: null });
    assert.deepEqual((await state.list({ prefix: "m" })).keys, [{ name: "m", expiration, metadata }]);
    await state.put("m", "", { expirationTtl: Infinity });
    assert.deepEqual((await state.list({ prefix: "m" })).keys, [{ name: "m" }]);
  },

  async expiry(state) {
    const hoursLeft = async (options) => (await state.put("e", "", options), Math.round(((await state.getWithMetadata("e")).expiration - now()) / HOUR));
    assert.equal(await hoursLeft(), 1);
    assert.equal(await hoursLeft({ expirationTtl: 5 * HOUR, expiration: now() + 9 * HOUR }), 5);
    await state.put("e", "brief", { expirationTtl: 0.02 });
    while ((await state.get("e")) !== null);
  },

  /** It makes more writes at once than an instance has handles for. */
  async pages(state) {
    const names = Array.from({ length: 1100 }, (_, index) => `p/${1000 + index}`);
    await Promise.all(names.map((name) => state.put(name, "")));
    const first = await state.list({ prefix: "p/", cursor: null });
    const last = await state.list({ prefix: "p/", limit: 100, cursor: first.cursor });
    assert.deepEqual([first.list_complete, last.list_complete, "cursor" in last], [false, true, false]);
    assert.deepEqual([...first.keys, ...last.keys].map(({ name }) => name), names);
    assert.equal((await state.list({ prefix: "p/", limit: 7 })).keys.length, 7);
    assert.deepEqual(await state.list({ prefix: "none" }), { keys: [], list_complete: true, cacheStatus: null });
    await refused(state.list({ cursor: "made up" }), "bad_request", /cursor/);
  },

  async counters(state) {
    assert.deepEqual([await state.increment("n", 5, { expirationTtl: 7 * HOUR }), await state.increment("n"), await state.increment("n", -9)], [5, 6, -3]);
    const { value, expiration } = await state.getWithMetadata("n");
    assert.deepEqual([value, Math.round((expiration - now()) / HOUR)], ["-3", 7]);
    assert.equal(await state.increment("n", 2n ** 60n), 2n ** 60n - 3n);
    await assert.rejects(state.increment("n"), /is now 1152921504606846974.*bigint/);
    await state.put("n", "many");
    await refused(state.increment("n"), "not_a_number");
  },

  async versions(state) {
    await state.put("v", "first", { ifVersion: 0 });
    const conflict = await state.put("v", "second", { ifVersion: 0 }).catch((error) => error);
    assert.ok(conflict instanceof state.StateError && conflict.code === "version_conflict");
    const { version } = await state.getWithMetadata("v");
    await state.put("v", "third", { ifVersion: version });
    await refused(state.delete("v", { ifVersion: version }), "version_conflict");
    const latest = await state.getWithMetadata("v");
    assert.equal(latest.value, "third");
    await state.delete("v", { ifVersion: latest.version });
    assert.equal(await state.get("v"), null);
  },

  async mistakes(state) {
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1 << 20)) });
    const broken = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from("half")), pull: (controller) => controller.error(new Error("broke")) });
    for (const key of ["", ".", "..", "é".repeat(513), undefined]) {
      for (const method of ["get", "getWithMetadata", "delete", "increment"]) await assert.rejects(state[method](key), { name: "TypeError", message: /key/ });
    }
    await assert.rejects(state.get("x", "blob"), /must be "text", "json"/);
    await assert.rejects(state.put("x", { an: "object" }), /JSON.stringify/);
    await assert.rejects(state.put("x"), TypeError);
    await assert.rejects(state.put("x", "", 60), /"options" argument must be of type object/);
    for (const expirationTtl of [0, -1, NaN, "soon"]) await assert.rejects(state.put("x", "", { expirationTtl }), /seconds above 0/);
    for (const expiration of [60, Date.now()]) await assert.rejects(state.put("x", "", { expiration }), /seconds since 1970/);
    for (const ifVersion of [null, "1", -1, 1.5]) await assert.rejects(state.put("x", "", { ifVersion }), /ifVersion/);
    await assert.rejects(state.put("x", "", { metadata: "m".repeat(1023) }), /1025 bytes as JSON/);
    await assert.rejects(state.increment("x", 0.5), /must be an integer/);
    await assert.rejects(state.increment("x", 1, { ifVersion: 0 }), /use put/);
    await assert.rejects(state.put("x", broken), /broke/);
    for (const value of ["v".repeat(100_001), endless]) await refused(state.put("x", value), "quota_value_bytes", /--state-max-value-bytes/);
    assert.equal(await state.get("x"), null);
  },

  /** A read that never waited would keep the timer from running. */
  async polling(state) {
    setTimeout(() => state.put("flag", "up"), 1);
    while (!(await state.get("flag")));
  },

  async patched(state) {
    const dispatcher = Symbol.for("undici.globalDispatcher.1");
    const saved = { fetch, URL, [dispatcher]: globalThis[dispatcher] };
    Object.assign(globalThis, { fetch: assert.fail, URL: assert.fail, [dispatcher]: { dispatch: assert.fail } });
    try {
      assert.equal(await state.increment("despite"), 1);
    } finally {
      Object.assign(globalThis, saved);
    }
  },
};

export default {
  async fetch(request, env) {
    const name = new URL(request.url).pathname.split("/").pop();
    if (name === "checks") return Response.json(Object.keys(checks));
    return checks[name](env.STATE).then(() => new Response("passed"), (error) => new Response(error.stack));
  },
};
