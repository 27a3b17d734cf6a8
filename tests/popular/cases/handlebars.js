import Handlebars from "handlebars";

import { answer } from "./_shared.js";

Handlebars.registerHelper("loud", (text) => text.toUpperCase());
Handlebars.registerPartial("kid", "<li>{{loud name}} is {{age}}</li>");

export default answer(() => Handlebars.compile("{{title}}<ul>{{#each kids}}{{> kid}}{{/each}}</ul>")({ title: "<Kids>", kids: [{ name: "é", age: 12 }, { name: "Sally", age: 4 }] }));
