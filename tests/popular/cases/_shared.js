// What the cases share.

import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const [http, mongodb, mysql, postgres, redis, smtp] = process.env.MOCK_PORTS.split("-").map(Number);
export const ports = { mongodb, mysql, postgres, redis, smtp };
export const mock = `http://127.0.0.1:${http}`;

/** Makes a function that answers with what `work` returns, as JSON. */
export const answer = (work) => ({ fetch: async () => Response.json(await work()) });

/** Makes a directory that holds these files. */
export function scratch(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** The name and message of what `work` must throw. */
export async function thrown(work) {
  try {
    await work();
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
  throw new Error("Nothing was thrown");
}
