import xml2js from "xml2js";

import { answer, thrown } from "./_shared.js";

export default answer(async () => [await xml2js.parseStringPromise('<root id="1"><a>é &amp; b</a><a><![CDATA[<c>]]></a></root>'), new xml2js.Builder().buildObject({ name: { $: { id: 1 }, _: "<x>" } }), await thrown(() => xml2js.parseStringPromise("<a></b>"))]);
