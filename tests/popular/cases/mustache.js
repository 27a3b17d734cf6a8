import Mustache from "mustache";

import { answer } from "./_shared.js";

export default answer(() => Mustache.render("{{title}} spends {{calc}}{{#items}}{{> item}}{{/items}}", { title: "<Zoé>", calc: () => 2 + 4, items: [1, 2] }, { item: " [{{.}}]" }));
