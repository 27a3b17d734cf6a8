import { minimatch } from "minimatch";

import { answer } from "./_shared.js";

export default answer(() => [minimatch("bar.foo", "*.+(bar|foo)"), minimatch("a/.b/c", "a/**/c"), minimatch("é", "[[:alpha:]]"), minimatch.braceExpand("a{1..3}{x,y}")]);
