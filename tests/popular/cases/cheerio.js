import * as cheerio from "cheerio";

import { answer, mock } from "./_shared.js";

export default answer(async () => {
  const $ = cheerio.load('<h2 class="title">Hello &amp; world</h2><ul><li>a<li>b</ul>');
  $("h2.title").text("Hello é").addClass("welcome");
  return [$.html(), $("li:nth-child(2)").text(), (await cheerio.fromURL(`${mock}/page`))("title").text()];
});
