import BN from "bn.js";

import { answer } from "./_shared.js";

export default answer(() => [new BN("dead", 16).add(new BN("101010", 2)).toString(), new BN(2).pow(new BN(200)).toString(), new BN(7).toRed(BN.red("k256")).redInvm().fromRed().toBuffer().toString("hex")]);
