// Decides what form a program has, when it is not plainly Fission's or a Worker.
"use strict";

const { loading, use } = require("../internal/contract.js");

/**
 * @typedef {object} Entry
 * @property {any} exports
 * @property {string[]} names the exports that the entry point asks for
 * @property {any[]} found their values
 * @property {string} [signature]
 * @property {"main" | "start"} [next]
 * @property {boolean} [mentionsListen]
 */

/** How long to wait for `listen`, in milliseconds: a little for any program, and more for one that looks like a server. */
const [SHORT_WAIT, LONG_WAIT] = [2000, 20_000];
/** The names under which a file may export an app, in place of its default. */
const APP_NAMES = ["app", "server"];

const parameters = () => require("./parameters.js");
const listening = () => require("./listening.js");
const isListening = () => loading.hasListened && listening().servers.length > 0;

/** @param {any} value */
const isFunction = (value) => typeof value === "function";
/** @param {any} value */
const isClass = (value) => isFunction(value) && /^class\b(?!\s*\()/.test(Function.prototype.toString.call(value));
/** @param {any} value */
const isApp = (value) => isFunction(value?.listen) && (isFunction(value.use) || isFunction(value.address) || isFunction(value.register));
/** @param {any} value */
const isHandler = (value) => isFunction(value) && !isClass(value) && !isApp(value);
/** A function of Fission's may have a helper named `fetch`. @param {any} value */
const isWorker = (value) => isFunction(value?.fetch) && !(isHandler(value) && (parameters().showsFission(value) || parameters().givesStatus(value)));

/** @param {import("../internal/worker.js").Worker} worker */
const useWorker = (worker) => use(require("../internal/worker.js").formOf(worker));

/**
 * @param {Function} handler
 * @param {string} kind
 */
function useHandler(handler, kind, isCertain = true) {
  if (kind === "websocket") return use(require("../websocket/fission.js")(handler, handler.length > 1 && parameters().showsFission(handler)));
  if (kind === "fission") return use(handler);
  if (!isCertain) return use(require("./undecided.js")(handler, kind));
  return use(kind === "node" ? require("./node-handler.js").formOf(handler) : require("./lambda.js").formOf(handler, kind === "lambda-v1"));
}

/**
 * Starts an app as its own documentation would, so that it makes its server and finishes its set-up.
 * @param {any} app
 */
function start(app) {
  require("./port.js").setPort();
  app.listen({ port: Number(process.env.PORT) || 0, host: "127.0.0.1" });
  return listening().waitForServer(() => LONG_WAIT, () => "the exported app did not begin to listen when it was started");
}

/**
 * Does what `fastify start` does, with the project's own Fastify.
 * @param {Function} plugin
 */
const appOfPlugin = (plugin) => ({
  listen: (/** @type {object} */ address) => require("../internal/native.js").requireFor("")("fastify")().register(plugin).listen(address),
});

/** @param {Entry} entry */
function refusalOf({ exports, names, found, signature }) {
  if (signature === "server") return "the program did not call listen on a server of node:http, and exports no app; check --entrypoint, or remove --signature server";
  if (signature === "fetch") return "the file exports nothing with a fetch method; check --entrypoint, or remove --signature fetch";
  if (found.some(isClass)) return "the export is a class, which the nodejs environment cannot call; export a function that takes a context and returns { status, body }, an app, or an object with a fetch method";
  if (found.some(isHandler)) return "the export is a function that makes a server, and the program did not start one; call listen, or export the app itself";
  const functions = Object.keys(exports ?? {}).filter((name) => isFunction(exports[name]));
  const wanted = names[0] === "default" ? "the file's default export is not a function" : `the file exports no function named ${names[0]}`;
  const fix = functions.length
    ? `choose one with --entrypoint FILE.EXPORT, from: ${functions.join(", ")}`
    : "write `export default function …` or `module.exports = function …`, or call listen on a server, or name another file with --entrypoint";
  return `the entry point is missing: ${wanted}; ${fix}`;
}

/**
 * Takes a server that listens now or soon.
 * @param {Entry} entry
 * @param {any} [app] what to start if none does
 */
function adoptServer(entry, app) {
  const { exports, signature, next, mentionsListen } = entry;
  // The program's own start may do more than listen, such as connect to a database.
  if (next && !isListening()) return refusalOf(entry);
  if (app && !isListening() && !mentionsListen) return start(app);
  const exportsFunctions = Object.values(exports ?? {}).some(isFunction);
  const looksLikeServer = () => signature === "server" || (!app && (mentionsListen || (loading.hasHttp && !exportsFunctions)));
  const patience = () => (!isListening() && looksLikeServer() ? LONG_WAIT : SHORT_WAIT);
  return listening().waitForServer(patience, () => (app ? start(app) : refusalOf(entry)));
}

/**
 * Takes a function as the kind that its source suggests.
 * @param {Entry} entry
 * @param {Function} handler
 * @param {string} name
 */
function adoptHandler(entry, handler, name) {
  const { next, mentionsListen } = entry;
  if (name === "default" && (next || mentionsListen) && parameters().makesServer(handler)) return adoptServer(entry);
  if (parameters().isFastifyPlugin(handler)) return adoptServer(entry, appOfPlugin(handler));
  if (parameters().takesSocket(handler)) return useHandler(handler, "websocket");
  const [kind, isCertain] = parameters().kindOf(handler, name);
  const isOnlyForeign = kind !== "fission" && isCertain;
  if (isOnlyForeign && next === "start") return refusalOf(entry);
  const adopt = () => useHandler(handler, kind, isCertain);
  // The program may be about to give the function to a server of its own.
  return isOnlyForeign && kind === "node" && mentionsListen && !next ? listening().waitForServer(() => SHORT_WAIT, adopt) : adopt();
}

/**
 * @param {Entry} entry
 * @param {any} handler
 * @param {any[]} apps the exports that may be an app
 */
function adoptBySignature(entry, handler, apps) {
  const { signature = "" } = entry;
  if (signature === "server") return adoptServer(entry, isHandler(handler) && parameters().isFastifyPlugin(handler) ? appOfPlugin(handler) : apps.find(isApp));
  if (signature === "fetch") {
    const worker = apps.find((value) => isFunction(value?.fetch) || isFunction(value?.scheduled)) ?? (isHandler(handler) && { fetch: handler });
    return worker ? useWorker(worker) : refusalOf(entry);
  }
  if (isHandler(handler)) return useHandler(handler, signature);
  return signature === "node" && apps.some(isApp) ? start(apps.find(isApp)) : refusalOf(entry);
}

/**
 * Returns a refusal, nothing, or a promise of either.
 * @param {Entry} entry
 */
module.exports = function recognize(entry) {
  const { exports, names, found, signature, next, mentionsListen } = entry;
  const wantsDefault = names.includes("default");
  const asked = wantsDefault ? [...found, exports] : found;
  /** An export of a conventional name stands in for a missing default. @param {string} name */
  const standIn = (name) => (wantsDefault ? (exports?.[name] ?? exports?.default?.[name]) : undefined);
  const apps = [...asked, ...APP_NAMES.map(standIn)];
  const index = found.findIndex(isFunction);
  const [handler, name] = [found[index], names[index]];
  if (signature) return adoptBySignature(entry, handler ?? standIn("handler"), apps);

  const beatsServer = isHandler(handler) && (name !== "default" || parameters().showsFission(handler));
  if (isListening() && !beatsServer) return adoptServer(entry);
  if (isHandler(handler)) return isWorker(handler) ? useWorker(handler) : adoptHandler(entry, handler, name);
  const worker = asked.find(isWorker) ?? asked.find((value) => isFunction(value?.scheduled));
  if (worker) return useWorker(worker);
  if (asked.some(isApp)) return adoptServer(entry, asked.find(isApp));
  if (isClass(handler) && !loading.hasHttp) return refusalOf(entry);

  if (isHandler(standIn("handler")) && next !== "start") return adoptHandler(entry, standIn("handler"), "handler");
  if (apps.some(isWorker) && !next && !mentionsListen) return useWorker(apps.find(isWorker));
  return adoptServer(entry, apps.find(isApp));
};
