import { marked } from "marked";

import { answer } from "./_shared.js";

export default answer(() => marked.parse("# Héllo\n\n*a* **b** [c](https://example.com) `<d>`\n\n| x | y |\n|---|--:|\n| 1 | 2 |\n\n- [x] done"));
