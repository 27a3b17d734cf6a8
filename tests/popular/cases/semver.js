import semver from "semver";

import { answer } from "./_shared.js";

export default answer(() => [semver.satisfies("1.2.3", "1.x || >=2.5.0"), semver.inc("1.2.3", "prerelease", "beta"), semver.coerce("v2").version, semver.sort(["1.10.0", "1.2.0", "1.2.0-rc.1"])]);
