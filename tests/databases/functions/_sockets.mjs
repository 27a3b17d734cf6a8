const EVENTS = ["connect", "ready", "secureConnect", "timeout", "finish", "end"];

/** Resolves, once the socket has closed, to its events in order and the text that it read. */
export function story(socket) {
  const [events, chunks] = [[], []];
  for (const name of EVENTS) socket.on(name, () => events.push(name));
  socket.on("data", (chunk) => chunks.push(chunk)).on("error", (error) => events.push(error.code ?? error.message));
  return new Promise((resolve) => socket.on("close", (hadError) => resolve({ events, hadError, text: Buffer.concat(chunks).toString() })));
}

export function thrown(work) {
  try {
    return work();
  } catch (error) {
    return [error.name, error.code];
  }
}

/** So that a case that never ends is named. */
const hanging = () => new Promise((resolve) => setTimeout(resolve, 30_000, { escaped: "it never ended" }).unref());

/** Makes a function that answers with what each case returns. */
export const answering = (cases) => async ({ request: { body: settings } }) => {
  const body = {};
  for (const [name, run] of Object.entries(cases)) {
    try {
      body[name] = await Promise.race([Promise.resolve(run(settings)).then((returned) => ({ returned })), hanging()]);
    } catch (error) {
      body[name] = { escaped: error.stack };
    }
  }
  return { status: 200, body };
};
