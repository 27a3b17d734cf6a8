// The servers that listen: waiting for the first as the program loads, and choosing the one that gets the requests.
"use strict";

const { loading, use } = require("../internal/contract.js");
const native = require("../internal/native.js");

const timers = native.group("timers");

/** The wait is counted in steps, so that a set-up that computes for long does not use it up. */
const STEP_MILLISECONDS = 100;

/** @type {any[]} */
const servers = [];
/** The server that gets the requests. @type {any} */
let chosen;
/** The wait that is in progress. @type {{ check(): void, giveUp(): string | undefined } | undefined} */
let wait;

/** @param {any} server */
const placeOf = (server) => String(server.address().port ?? server.address());

function choose() {
  const isAlone = servers.every((server) => placeOf(server) === placeOf(servers[0]));
  chosen = servers.find((server) => placeOf(server) === process.env.PORT) ?? (isAlone ? servers[0] : loading.isOver && servers.includes(chosen) ? chosen : undefined);
}

/** @param {unknown} server */
function add(server) {
  servers.push(server);
  if (!loading.isOver) require("./port.js").setPort();
  loading.hasListened = true;
  choose();
  wait?.check();
}

/** @param {unknown} server */
function remove(server) {
  if (servers.includes(server)) servers.splice(servers.indexOf(server), 1);
  choose();
}

/** @type {typeof import("../http/server.js").serve} */
let serve;

/** @param {{ id: number }} exchange */
const refuse = ({ id }) => native.fail(id, "the program's server has stopped listening");

/** @type {import("../internal/contract.js").Form} */
const FORM = {
  serve: (exchange, bodyType) => (chosen ? serve(chosen, exchange, bodyType !== undefined) : refuse(exchange)),
  upgrade: (exchange) => (chosen ? require("../http/server.js").upgrade(chosen, exchange) : refuse(exchange)),
  defaultRequests: 100,
  streamsBodies: true,
  advice: "its server must call end on each response",
};

/** Serves requests from the server that listens, or returns why it cannot. */
function useChosen() {
  if (loading.failure) throw loading.failure.error;
  if (!chosen) return `the program listens on ${servers.map(placeOf).join(" and ")}, and only one server can get the requests; listen on process.env.PORT, or name the port with -e PORT=NUMBER`;
  ({ serve } = require("../http/server.js"));
  return use(FORM, true);
}

/** A server on another port, as for metrics, may start before the main one. */
const isReady = () => chosen && (placeOf(chosen) === process.env.PORT || !require("./port.js").isPortWanted());

/**
 * Adopts a server once one listens. The wait ends early if the program fails, or has nothing left to do.
 * @param {() => number} patience how many milliseconds to wait, which may grow as the program loads more
 * @param {() => any} otherwise what to do if none listens
 * @returns {Promise<string | undefined>}
 */
function waitForServer(patience, otherwise) {
  return new Promise((resolve, reject) => {
    let [waited, timer] = [0, 0];
    const end = () => {
      timers.cancel(timer);
      wait = loading.onFailure = undefined;
    };
    const giveUp = () => {
      end();
      return servers.length > 0 || loading.failure ? useChosen() : otherwise();
    };
    const settle = () => void Promise.try(giveUp).then(resolve, reject);
    /** @param {() => void} work @param {number} delay */
    const later = (work, delay) => {
      timers.cancel(timer);
      timer = timers.start(work, delay);
    };
    const step = () => {
      if ((waited += STEP_MILLISECONDS) > patience()) return settle();
      later(step, STEP_MILLISECONDS);
      timers.hold(timer, false);
    };
    // The listeners of `listening` run first, and one of them may close a server that only tried its port.
    const check = () => void (isReady() && later(() => (isReady() ? settle() : step()), 0));
    wait = { check, giveUp };
    loading.onFailure = settle;
    if (loading.failure) return settle();
    step();
    check();
  });
}

const stalled = () => wait?.giveUp();

module.exports = { add, remove, servers, stalled, waitForServer };
