// Decides what form a program has, when it is not plainly Fission's or a Worker. docs/node-backends.md gives the order.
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
 * Takes a server that listens now or soon, or else an exported app.
 * @param {Entry} entry
 * @param {any} app
 */
function adoptProgram(entry, app) {
  const { exports, signature, next, mentionsListen } = entry;
  const isListening = loading.hasListened && listening().servers.length > 0;
  // The program's own start may do more than listen, such as connect to a database.
  if (next && !isListening) return refusalOf(entry);
  if (app && !isListening && !mentionsListen) return start(app);
  const exportsFunctions = Object.values(exports ?? {}).some(isFunction);
  const looksLikeServer = () => signature === "server" || (!app && (mentionsListen || (loading.hasHttp && !exportsFunctions)));
  const patience = () => (listening().servers.length === 0 && looksLikeServer() ? LONG_WAIT : SHORT_WAIT);
  return listening().waitForServer(patience, () => (app ? start(app) : refusalOf(entry)));
}

/**
 * Returns a refusal, nothing, or a promise of either.
 * @param {Entry} entry
 */
module.exports = function recognize(entry) {
  const { exports, names, found, signature, next } = entry;
  const wantsDefault = names.includes("default");
  const asked = wantsDefault ? [...found, exports] : found;
  /** @param {string} name */
  const unasked = (name) => (wantsDefault ? (exports?.[name] ?? exports?.default?.[name]) : undefined);
  const apps = [...asked, ...APP_NAMES.map(unasked)];
  const index = found.findIndex(isFunction);
  const [handler, name] = index < 0 ? [unasked("handler"), "handler"] : [found[index], names[index]];

  if (signature === "server") return adoptProgram(entry, apps.find(isApp));
  if (signature === "fetch") {
    const worker = apps.find((value) => isFunction(value?.fetch) || isFunction(value?.scheduled)) ?? (isHandler(handler) && { fetch: handler });
    return worker ? useWorker(worker) : refusalOf(entry);
  }
  if (signature === "node" && !isHandler(handler) && apps.some(isApp)) return start(apps.find(isApp));
  if (signature) return isHandler(handler) ? useHandler(handler, signature) : refusalOf(entry);

  const isAsked = index >= 0;
  const isListening = loading.hasListened && listening().servers.length > 0;
  const isPreferred = isAsked && isHandler(handler) && (name !== "default" || parameters().showsFission(handler));
  if (isListening && !isPreferred) return adoptProgram(entry, undefined);

  const candidates = isAsked ? [handler] : asked;
  const worker = candidates.find(isWorker) ?? (isAsked && isHandler(handler) ? undefined : candidates.find((value) => isFunction(value?.scheduled)));
  if (worker) return useWorker(worker);
  const isFactory = name === "default" && (next || entry.mentionsListen) && isHandler(handler) && parameters().makesServer(handler);
  if (isHandler(handler) && !isFactory && (isAsked || next !== "start") && (isAsked || !asked.some(isApp))) {
    const [kind, isCertain] = parameters().kindOf(handler, name);
    return next === "start" && kind !== "fission" && isCertain ? refusalOf(entry) : useHandler(handler, kind, isCertain);
  }
  const namedWorker = next || entry.mentionsListen ? undefined : apps.find(isWorker);
  if (namedWorker) return useWorker(namedWorker);
  return found.some(isClass) && !loading.hasHttp ? refusalOf(entry) : adoptProgram(entry, apps.find(isApp));
};
