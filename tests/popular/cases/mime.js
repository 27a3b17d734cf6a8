import mime from "mime";

import { answer } from "./_shared.js";

export default answer(() => [mime.getType("dir/text.TXT"), mime.getExtension("text/html; charset=utf8"), [...mime.getAllExtensions("image/jpeg")]]);
