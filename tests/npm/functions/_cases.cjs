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

/** Makes a case for each probe, named by its source. Its value is printed, so that `undefined` and bytes are told apart. */
module.exports.probes = (probes) => {
  const print = (value) => require("node:util").inspect(value, { depth: 6, breakLength: Infinity, maxArrayLength: null });
  return module.exports(Object.fromEntries(probes.map((probe) => [String(probe), async () => print(await module.exports.thrown(probe))])));
};
