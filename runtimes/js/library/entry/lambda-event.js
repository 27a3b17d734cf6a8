// A request as the event that Amazon API Gateway gives a Lambda function, in payload format 2.0 or 1.0.
"use strict";

const { bytesOf } = require("../express/body.js");
const native = require("../internal/native.js");

const { decode } = native.group("codec");
const { decodeForm } = native.group("url");

const PARAMETER_PREFIX = "x-fission-params-";
/** A body of any other type is given in Base64. */
const TEXT_TYPE = /^(?:text\/|application\/(?:[\w.-]+\+)?(?:json|xml|javascript|yaml)\b)/i;

/**
 * @param {[string, string][]} pairs
 * @returns {[name: string, values: string[]][]}
 */
function grouped(pairs) {
  const groups = new Map();
  for (const [name, value] of pairs) (groups.get(name) ?? groups.set(name, []).get(name)).push(value);
  return [...groups];
}

/**
 * Returns null if there are no fields.
 * @param {[string, string[]][]} groups
 * @param {(values: string[]) => unknown} combine
 * @returns {Record<string, any> | null}
 */
const fieldsOf = (groups, combine) => (groups.length > 0 ? Object.fromEntries(groups.map(([name, values]) => [name, combine(values)])) : null);

/** @type {Record<string, (values: string[]) => unknown>} */
const { joined, last, all } = { joined: (values) => values.join(), last: (values) => values.at(-1), all: (values) => values };

/** The time as in a web server's log. @param {Date} time */
function logTime(time) {
  const [, day, month, year, clock] = time.toUTCString().split(" ");
  return `${day}/${month}/${year}:${clock} +0000`;
}

/**
 * @param {Uint8Array | undefined} bytes
 * @param {Record<string, string>} headers
 * @param {boolean} isFirstVersion
 */
function bodyOf(bytes, headers, isFirstVersion) {
  if (!bytes?.length) return { body: null, isBase64Encoded: false };
  const type = headers["content-type"] ?? "";
  // The REST APIs that most 1.0 handlers were written for pass forms as text too.
  const mayBeText = !headers["content-encoding"] && (TEXT_TYPE.test(type) || (isFirstVersion && !/^(?:multipart|image|audio|video)\/|octet-stream/i.test(type)));
  const text = mayBeText ? decode(bytes, "utf8") : undefined;
  const isText = text !== undefined && (!text.includes("\ufffd") || native.group("bytes").isUtf8(bytes));
  return { body: isText ? text : decode(bytes, "base64"), isBase64Encoded: !isText };
}

/**
 * REST APIs keep the case of header names, so handlers of 1.0 read such as `Content-Type`. These copies are not listed.
 * @param {Record<string, unknown> | null} headers
 */
function withCapitals(headers) {
  for (const [name, value] of Object.entries(headers ?? {})) {
    Object.defineProperty(headers, name.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()), { value, writable: true, configurable: true });
  }
  return headers;
}

/** @param {string} path */
function decodedPath(path) {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}

/**
 * A route's variables arrive as headers, whose names have lost their case, while a handler asks for `userId`.
 * @param {Record<string, unknown>} fields
 */
function findInAnyCase(fields) {
  /** @type {(base: object, name: string | symbol) => unknown} */
  const get = (base, name) => (typeof name === "string" && Object.hasOwn(fields, name.toLowerCase()) ? fields[name.toLowerCase()] : Reflect.get(base, name));
  Object.setPrototypeOf(fields, new Proxy({}, { get }));
}

/**
 * @param {import("../internal/contract.js").Exchange} exchange
 * @param {boolean} mayHaveBody
 * @param {boolean} isFirstVersion
 * @returns {any}
 */
module.exports = function eventOf(exchange, mayHaveBody, isFirstVersion) {
  const [method, url, ...lines] = exchange.head.split("\n");
  const path = url.split("?", 1)[0];
  const rawQueryString = url.slice(path.length + 1);
  const query = grouped(decodeForm(rawQueryString));
  const fields = grouped(lines.flatMap((name, index) => (index % 2 ? [] : [[name, lines[index + 1]]])));
  const headers = fieldsOf(fields, isFirstVersion ? last : joined) ?? {};
  const pathParameters = fieldsOf(fields.flatMap(([name, values]) => (name.startsWith(PARAMETER_PREFIX) ? [[name.slice(PARAMETER_PREFIX.length), values]] : [])), last);
  if (pathParameters) findInAnyCase(pathParameters);
  const { body, isBase64Encoded } = bodyOf(mayHaveBody ? bytesOf(exchange) : undefined, headers, isFirstVersion);

  const now = new Date();
  const [protocol, sourceIp, userAgent] = ["HTTP/1.1", headers["x-forwarded-for"]?.split(", ").at(-1), headers["user-agent"] ?? ""];
  const domainName = headers.host.replace(/:\d+$/, "");
  const common = { accountId: "anonymous", apiId: headers["x-fission-function-name"], domainName, domainPrefix: domainName.split(".")[0], requestId: headers["x-fission-request-id"], stage: "$default" };
  if (isFirstVersion) {
    return {
      version: "1.0",
      resource: path,
      path,
      httpMethod: method,
      headers: withCapitals(headers),
      multiValueHeaders: withCapitals(fieldsOf(fields, all)),
      queryStringParameters: fieldsOf(query, last),
      multiValueQueryStringParameters: fieldsOf(query, all),
      requestContext: { ...common, httpMethod: method, identity: { sourceIp, userAgent }, path, protocol, requestTime: logTime(now), requestTimeEpoch: now.getTime(), resourcePath: path },
      pathParameters,
      stageVariables: null,
      body,
      isBase64Encoded,
    };
  }
  const cookies = fields.find(([name]) => name === "cookie")?.[1].flatMap((line) => line.split(/;\s*/)).filter(Boolean);
  delete headers.cookie;
  const requestContext = { ...common, http: { method, path: decodedPath(path), protocol, sourceIp, userAgent }, routeKey: "$default", time: logTime(now), timeEpoch: now.getTime() };
  const event = { version: "2.0", routeKey: "$default", rawPath: path, rawQueryString, cookies, headers, queryStringParameters: fieldsOf(query, joined), requestContext, body, pathParameters, isBase64Encoded };
  // This format leaves out what the request lacks.
  return Object.fromEntries(Object.entries(event).filter(([, value]) => value !== null && value !== undefined));
};
