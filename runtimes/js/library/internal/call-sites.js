// The methods that say where a stack frame is, for code that sets `Error.prepareStackTrace`.
"use strict";

/** @typedef {[file: string, line: number, column: number] | undefined} Place */

/** The engine knows a module by its path inside the package, but callers look for the file. @param {Place} place */
const getFileName = (place) => (place ? place[0].replace(/^(?=[^/].*\.[cm]?[jt]sx?$)/, "/userfunc/deployarchive/") : null);

/** @type {Record<string, (place: Place, frame: NodeJS.CallSite) => unknown>} */
module.exports = {
  getFileName,
  getScriptNameOrSourceURL: getFileName,
  getLineNumber: (place) => place?.[1] ?? null,
  getColumnNumber: (place) => place?.[2] ?? null,
  toString(/** @type {Place} */ place, /** @type {NodeJS.CallSite} */ frame) {
    const [name, where] = [frame.getFunctionName(), place ? `${getFileName(place)}:${place[1]}:${place[2]}` : "<anonymous>"];
    return name ? `${name} (${where})` : where;
  },
};
