import markdownIt from "markdown-it";

import { answer } from "./_shared.js";

export default answer(() => markdownIt({ linkify: true, typographer: true }).render('# Héllo\n\n"Quoted" -- https://exämple.com &copy; ~~gone~~\n\n```js\n<a>\n```'));
