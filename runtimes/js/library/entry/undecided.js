// Calls a function that may be Fission's, or of another kind, with arguments that can act as both. Once it has used them in
// a way that only one kind allows, later requests get that kind's plain arguments.
"use strict";

const contract = require("../internal/contract.js");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

/** One request, as Fission's contract would give it. */
class FissionSide {
  isChosen = false;

  /**
   * @param {Function} handler
   * @param {Exchange} exchange
   * @param {string | undefined} bodyType
   */
  constructor(handler, exchange, bodyType) {
    this.handler = handler;
    this.exchange = exchange;
    this.bodyType = bodyType;
    this.context = new contract.Context(exchange);
  }

  /** Returns false if the request has been refused for its body. */
  choose() {
    if (this.isChosen) return true;
    this.isChosen = true;
    contract.use(this.handler);
    return !this.bodyType || contract.acceptBody(this.exchange, this.bodyType);
  }

  /** Gives the other kind's first argument the members of a context. @param {object} first */
  equip(first) {
    for (const name of /** @type {const} */ (["request", "response"])) {
      const get = () => {
        if (!this.choose()) throw new Error("The request's body was refused");
        return this.context[name];
      };
      const set = (/** @type {unknown} */ value) => Object.defineProperty(first, name, { value, writable: true });
      Object.defineProperty(first, name, { configurable: true, get, set });
    }
  }

  /** @param {any} status @param {any} body @param {any} headers */
  callback(status, body, headers) {
    if (this.choose()) contract.send(this.exchange, status, body, headers);
  }
}

/** @param {FissionSide} side */
function callAsNode(side) {
  const { Response, argumentsFor, call, formOf } = require("./node-handler.js");
  const { ServerResponse } = require("../http/server-response.js");
  /** @type {any} */
  const both = (/** @type {any} */ status, /** @type {unknown} */ body, /** @type {unknown} */ headers) => (status?.[Symbol.asyncIterator] ? pour(status) : side.callback(status, body, headers));
  // A pipeline takes any function for a step, and calls it with the stream.
  const pour = (/** @type {AsyncIterable<unknown>} */ chunks) => require("../express/pour.js")(both, chunks);
  const { apply, bind, call: callWith } = Function.prototype;
  Object.assign(Object.setPrototypeOf(both, Response.prototype), { apply, bind, call: callWith });
  const response = argumentsFor(side.exchange, side.bodyType, (request) => (ServerResponse.call(both, request), both));
  side.equip(response.req);
  // Only a handler of Node's ends this response, even if its middleware has looked for a context's members.
  response.once("finish", () => contract.use(formOf(side.handler)));
  call(side.handler, side.exchange, response);
}

/** @param {FissionSide} side */
function callAsLambda(side) {
  const lambda = require("./lambda.js");
  const { handler, exchange } = side;
  const [event, context, done] = lambda.argumentsFor(exchange, side.bodyType, false);
  side.equip(event);
  const takesCallback = handler.length > 1;
  const result = handler(event, takesCallback ? Object.assign(side.callback.bind(side), context) : context, done);
  /** @param {any} value */
  const conclude = (value) => {
    if (!takesCallback && (value === undefined || value === null)) return contract.conclude(value, exchange);
    const isFissions = !takesCallback && Number(value.status) >= 100;
    if (side.isChosen || isFissions) return !takesCallback && side.choose() && contract.conclude(value, exchange);
    // A function of Fission's may return anything, and call back later.
    if (takesCallback && value?.statusCode === undefined) return undefined;
    if (value.statusCode !== undefined) contract.use(lambda.formOf(handler, false));
    lambda.checkPayload(handler);
    return lambda.send(exchange, value, false);
  };
  Promise.resolve(result).then(conclude).catch((error) => contract.fail(exchange.id, error));
}

/**
 * @param {Function} handler
 * @param {string} kind the other kind that it may be
 * @returns {import("../internal/contract.js").Form}
 */
module.exports = (handler, kind) => ({
  serve: (exchange, bodyType) => (kind === "node" ? callAsNode : callAsLambda)(new FissionSide(handler, exchange, bodyType)),
  advice: "its source does not show which arguments it takes, so name them with --signature: fission, node, lambda or fetch",
  hint: `arguments that act as both (context, callback) and ${kind === "node" ? "(req, res)" : "Lambda's (event, context)"}`,
  loadAhead: () => void (kind === "node" ? require("./node-handler.js") : require("./lambda.js")),
});
