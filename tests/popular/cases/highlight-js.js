import hljs from "highlight.js";

import { answer } from "./_shared.js";

export default answer(() => [hljs.highlight("const a = `b${1}`; // é", { language: "javascript" }).value, hljs.highlightAuto("def f(x):\n    return None", ["python", "xml", "sql"]).language]);
