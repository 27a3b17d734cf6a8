import EventEmitter from "eventemitter3";

import { answer } from "./_shared.js";

export default answer(() => {
  const [emitter, heard] = [new EventEmitter(), []];
  emitter.once("event", heard.push, heard).on("event", (value) => heard.push(-value));
  return [emitter.emit("event", 1), emitter.emit("event", 2), emitter.emit("error"), heard];
});
