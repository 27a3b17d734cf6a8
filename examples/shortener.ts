// A URL shortener. POST / makes a link, GET /NAME follows it, and GET /NAME/hits counts how often it was followed.
import state from "scission:state";

/** For the editor's types, copy runtimes/js/scission-state.d.ts beside this file. */
type Env = { STATE: state.State };

const MAX_URL_LENGTH = 2048;
const MAX_SECONDS = 30 * 24 * 3600;
const NAME = /^[\w-]{1,32}$/;

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (request.method === "POST" && pathname === "/") return create(request, env);

    const [, name, wantsHits] = /^\/([^/]+)(\/hits)?$/.exec(pathname) ?? [];
    const link = name && NAME.test(name) ? await env.STATE.getWithMetadata(`links/${name}`) : null;
    if (!link?.value) return text(404, "There is no such link, or it has expired.");

    // With the link's version in its key, the count starts again when an expired name is reused.
    const hits = `hits/${name}/${link.version}`;
    if (wantsHits) return Response.json({ url: link.value, hits: Number(await env.STATE.get(hits)) });
    if (request.method === "GET") await env.STATE.increment(hits, 1, { expirationTtl: MAX_SECONDS });
    return Response.redirect(link.value, 302);
  },
};

async function create(request: Request, env: Env): Promise<Response> {
  const form = new URLSearchParams(await request.text());
  const url = URL.parse(form.get("url") ?? "");
  const name = form.get("name") ?? crypto.randomUUID().slice(0, 8);
  const seconds = Number(form.get("seconds") ?? MAX_SECONDS);

  // A login is refused because https://bank.example@evil.example misleads its reader.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.href.length > MAX_URL_LENGTH) {
    return text(400, `Give an http or https url, with no login and at most ${MAX_URL_LENGTH} characters.`);
  }
  if (!NAME.test(name)) return text(400, "A name has 1 to 32 letters, digits, _ and -.");
  if (!Number.isInteger(seconds) || seconds < 1 || seconds > MAX_SECONDS) {
    return text(400, `A link lasts from 1 to ${MAX_SECONDS} seconds.`);
  }

  try {
    // Version 0 means that the key must be missing, so of two requests for one name only one succeeds.
    await env.STATE.put(`links/${name}`, url.href, { ifVersion: 0, expirationTtl: seconds });
  } catch (error) {
    if (error instanceof state.StateError && error.code === "version_conflict") return text(409, "That name is taken.");
    throw error;
  }
  return text(201, `${request.headers.get("x-fission-prefix") ?? ""}/${name}`);
}

function text(status: number, line: string): Response {
  return new Response(`${line}\n`, { status });
}
