import mime from "mime-types";

import { answer } from "./_shared.js";

export default answer(() => [mime.lookup("folder/file.md"), mime.contentType("json"), mime.extension("application/octet-stream"), mime.charset("text/markdown")]);
