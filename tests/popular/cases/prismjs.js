import Prism from "prismjs";
import loadLanguages from "prismjs/components/index.js";

import { answer } from "./_shared.js";

loadLanguages(["haml"]);

export default answer(() => [Prism.highlight("var data = `é${1}`;", Prism.languages.javascript, "javascript"), Prism.highlight("= ['hi', 'there'].join \" \"", Prism.languages.haml, "haml")]);
