import CryptoJS from "crypto-js";

import { answer } from "./_shared.js";

export default answer(() => [
  CryptoJS.SHA256("é").toString(),
  CryptoJS.enc.Base64.stringify(CryptoJS.HmacSHA512("message", "key")),
  CryptoJS.AES.decrypt(CryptoJS.AES.encrypt("my message", "secret").toString(), "secret").toString(CryptoJS.enc.Utf8),
]);
