// Makes a function that answers with what each case returns or throws.
module.exports = (cases) => async ({ request }) => {
  const body = {};
  for (const [name, run] of Object.entries(cases)) {
    try {
      body[name] = { returned: await run(`http://${request.query.upstream}/upstream`) };
    } catch (error) {
      body[name] = { escaped: String(error.stack) };
    }
  }
  return { status: 200, body };
};

module.exports.thrown = async (work) => {
  try {
    return { returned: await work() };
  } catch (error) {
    return [error.name, error.code];
  }
};

module.exports.all = (values, probe) => Promise.all(values.map((value) => module.exports.thrown(() => probe(value))));

/** Makes a case for each probe, named by its source. Its value is printed, so that `undefined` and bytes are told apart. */
module.exports.probes = (probes, prepare = () => {}) => {
  const print = (value) => require("node:util").inspect(value, { depth: 6, breakLength: Infinity, maxArrayLength: null });
  const run = (probe) => async (upstream) => {
    const prepared = await prepare(upstream);
    return print(await module.exports.thrown(() => probe(prepared)));
  };
  return module.exports(Object.fromEntries(probes.map((probe) => [String(probe), run(probe)])));
};

let keys;
/** What ../keys.mjs made. */
module.exports.fetchKeys = async (upstream) => (keys ??= await (await fetch(`${upstream}/keys`)).json());

/**
 * Has Node read what this side makes, and this side read what Node makes. `make` and `read` name two of the file's
 * `steps`, which take the keys and then JSON values.
 */
module.exports.exchanger = (file, steps) => async (upstream, make, read, ...values) => {
  const here = async (step, ...rest) => steps[step](await module.exports.fetchKeys(upstream), ...rest);
  const there = async (step, ...rest) => {
    const response = await fetch(`${upstream}/steps/${file}/${step}`, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(rest) });
    if (!response.ok) throw new Error(`Node could not ${step}: ${await response.text()}`);
    return response.json();
  };
  return [await there(read, await here(make, ...values), ...values), await here(read, await there(make, ...values), ...values)];
};
