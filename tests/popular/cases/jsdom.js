import { JSDOM } from "jsdom";

import { answer } from "./_shared.js";

export default answer(() => {
  const dom = new JSDOM(`<!DOCTYPE html><p class="a">Hello <a href="/é">world</a></p>`, { url: "https://example.org/" });
  const { document } = dom.window;
  document.body.append(Object.assign(document.createElement("b"), { textContent: "<new>" }));
  return [document.querySelector("p.a").textContent, document.querySelector("p > a").href, dom.serialize()];
});
