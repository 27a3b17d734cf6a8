import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";

import { createElement as h, Suspense, use } from "react";
import { renderToPipeableStream, renderToString } from "react-dom/server";

import { answer } from "./_shared.js";

const Late = ({ value }) => h("p", { style: { marginTop: 4 } }, use(value));

export default answer(async () => {
  const [output, value] = [new PassThrough(), new Promise((resolve) => setTimeout(resolve, 10, "é & ü"))];
  const { pipe } = renderToPipeableStream(h("main", null, h(Suspense, { fallback: "…" }, h(Late, { value }))), { onAllReady: () => pipe(output) });
  return [renderToString(h("input", { disabled: true, defaultValue: '"' })), await text(output)];
});
