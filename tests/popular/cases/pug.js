import pug from "pug";

import { answer, scratch } from "./_shared.js";

export default answer(() => {
  const root = scratch({ "layout.pug": "doctype html\nbody\n  block content", "page.pug": "extends layout\nblock content\n  each item, index in items\n    p.item(id=index) #{item}" });
  return pug.renderFile(`${root}/page.pug`, { items: ["é", "<b>"] });
});
