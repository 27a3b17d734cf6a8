// Calls an AWS Lambda handler, and sends its result as Amazon API Gateway would.
"use strict";

const { fail } = require("../internal/contract.js");
const native = require("../internal/native.js");
const eventOf = require("./lambda-event.js");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

/** The default of --fntimeout, for a host that does not give the function's own. */
const DEFAULT_TIMEOUT_SECONDS = 60;

/**
 * Returns the names and values of a result's headers by turns. A value that both of 1.0's fields have is sent once.
 * @param {any} result
 * @param {boolean} isFirstVersion
 */
function headersOf({ headers, multiValueHeaders, cookies }, isFirstVersion) {
  /** @type {(fields: object | undefined) => string[][]} */
  const pairsOf = (fields) => Object.entries(fields ?? {}).flatMap(([name, values]) => [values ?? []].flat().map((value) => [name.toLowerCase(), String(value)]));
  const lists = pairsOf(isFirstVersion ? multiValueHeaders : { "set-cookie": cookies });
  return [...pairsOf(headers).filter(([name, value]) => !lists.some((other) => other[0] === name && other[1] === value)), ...lists].flat();
}

/**
 * @param {Exchange} exchange
 * @param {any} result
 * @param {boolean} isFirstVersion
 */
function send({ id, head }, result, isFirstVersion) {
  if (result?.statusCode === undefined) {
    if (isFirstVersion) return native.fail(id, "the Lambda handler's result has no statusCode, which payload format 1.0 requires");
    return native.respond(id, 200, ["content-type", "application/json"], typeof result === "string" ? result : (JSON.stringify(result) ?? "null"));
  }
  const body = result.body ?? "";
  if (typeof body !== "string") return native.fail(id, "the body in the Lambda handler's result is not a string; use JSON.stringify, or Base64 with isBase64Encoded");
  const headers = headersOf(result, isFirstVersion);
  const isTyped = headers.some((name, index) => index % 2 === 0 && name === "content-type");
  if (!isTyped && body) headers.push("content-type", isFirstVersion ? "application/json" : "text/plain; charset=utf-8");
  if (body || !head.startsWith("HEAD\n")) return native.respond(id, Number(result.statusCode), headers, result.isBase64Encoded ? native.group("codec").encode(body, "base64") : body);
  // The host would replace the length with that of the empty body.
  native.respond(id, Number(result.statusCode), headers);
  native.finish(id);
}

/**
 * @param {any} event
 * @param {(error: unknown, result?: unknown) => void} done
 */
function contextOf({ headers, requestContext }, done) {
  const deadline = Date.now() + (native.group("process").timeoutSeconds() ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const functionName = headers["x-fission-function-name"];
  return {
    functionName,
    functionVersion: "$LATEST",
    invokedFunctionArn: `arn:aws:lambda:local:000000000000:function:${functionName}`,
    awsRequestId: requestContext.requestId,
    logGroupName: `/aws/lambda/${functionName}`,
    logStreamName: requestContext.requestId,
    callbackWaitsForEmptyEventLoop: true,
    getRemainingTimeInMillis: () => Math.max(deadline - Date.now(), 0),
    done,
    succeed: (/** @type {unknown} */ result) => done(null, result),
    fail: (/** @type {unknown} */ error) => done(error ?? new Error("The handler failed")),
  };
}

/**
 * Returns the event, the context and the callback.
 * @param {Exchange} exchange
 * @param {string | undefined} bodyType
 * @param {boolean} isFirstVersion
 */
function argumentsFor(exchange, bodyType, isFirstVersion) {
  /** @type {(error: unknown, result?: unknown) => void} */
  const done = (error, result) => (error === null || error === undefined ? send(exchange, result, isFirstVersion) : fail(exchange.id, error));
  const event = eventOf(exchange, bodyType !== undefined, isFirstVersion);
  const context = contextOf(event, done);
  /** @type {typeof done} */
  const callback = (error, result) => {
    if (context.callbackWaitsForEmptyEventLoop) native.group("io").finishWork(exchange.id);
    done(error, result);
  };
  return /** @type {const} */ ([event, context, callback]);
}

/** @param {Function} handler */
function checkPayload(handler) {
  if (!require("./parameters.js").expectsFirstPayload(handler)) return;
  require("../internal/errors.js").warnOnce("The Lambda handler reads httpMethod,", "which payload format 2.0 lacks; for format 1.0, set --signature lambda-v1");
}

/**
 * @param {Function} handler
 * @param {boolean} isFirstVersion
 * @returns {import("../internal/contract.js").Form}
 */
function formOf(handler, isFirstVersion) {
  let isChecked = isFirstVersion;
  return {
    serve(exchange, bodyType) {
      if (!isChecked) checkPayload(handler);
      isChecked = true;
      const result = handler(...argumentsFor(exchange, bodyType, isFirstVersion));
      // Lambda ignores what a handler returns, unless it is a promise. One that has no callback must mean it as its result.
      if (typeof result?.then !== "function" && (handler.length > 2 || result?.statusCode === undefined)) return;
      Promise.resolve(result).then((value) => send(exchange, value, isFirstVersion)).catch((error) => fail(exchange.id, error));
    },
    advice: "it is called as a Lambda handler, which must be async or call its callback; --signature can change that",
    hint: `Lambda's (event, context) in payload format ${isFirstVersion ? "1.0" : "2.0"}`,
  };
}

module.exports = { argumentsFor, checkPayload, formOf, send };
