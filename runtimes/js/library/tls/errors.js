// The host's TLS failures, as the errors that Node gives for them.
"use strict";

const { coded } = require("../internal/errors.js");

/** The code and, where it says all that the host's would, Node's message. @type {Record<string, [string, string?] | undefined>} */
const KINDS = {
  "unknown-issuer": ["UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate"],
  "self-signed": ["DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate"],
  "untrusted-root": ["SELF_SIGNED_CERT_IN_CHAIN", "self-signed certificate in certificate chain"],
  expired: ["CERT_HAS_EXPIRED", "certificate has expired"],
  "not-yet-valid": ["CERT_NOT_YET_VALID", "certificate is not yet valid"],
  "wrong-name": ["ERR_TLS_CERT_ALTNAME_INVALID"],
  "bad-certificate": ["CERT_REJECTED"],
  "invalid-input": ["ERR_INVALID_ARG_VALUE"],
  protocol: ["ERR_SSL_WRONG_VERSION_NUMBER"],
};

/** @type {Record<number, string | undefined>} */
const ALERTS = {
  40: "SSLV3_ALERT_HANDSHAKE_FAILURE",
  42: "SSLV3_ALERT_BAD_CERTIFICATE",
  45: "SSLV3_ALERT_CERTIFICATE_EXPIRED",
  46: "SSLV3_ALERT_CERTIFICATE_UNKNOWN",
  48: "TLSV1_ALERT_UNKNOWN_CA",
  49: "TLSV1_ALERT_ACCESS_DENIED",
  70: "TLSV1_ALERT_PROTOCOL_VERSION",
  80: "TLSV1_ALERT_INTERNAL_ERROR",
  112: "TLSV1_UNRECOGNIZED_NAME",
  116: "TLSV13_ALERT_CERTIFICATE_REQUIRED",
  120: "TLSV1_ALERT_NO_APPLICATION_PROTOCOL",
};

/**
 * @param {any} failure what a TLS call threw, which is already an error if the engine threw it
 * @returns {NodeJS.ErrnoException}
 */
function tlsError(failure) {
  if (failure instanceof Error) return failure;
  const alert = ALERTS[failure.alert];
  const [code, message = failure.message] = KINDS[failure.kind] ?? [alert ? `ERR_SSL_${alert}` : "EPROTO"];
  return coded(Error, code, message);
}

module.exports = { tlsError };
