import { v3, v4, v5, v7, validate, version } from "uuid";

import { answer } from "./_shared.js";

export default answer(() => [v5("https://example.com", v5.URL), v3("é", v3.DNS), validate(v4()), version(v7()), v4() === v4()]);
