import Big from "big.js";

import { answer, thrown } from "./_shared.js";

export default answer(async () => [new Big(0.3).minus(0.1), new Big(1).div(3), new Big("1.005").toFixed(2), new Big(2).sqrt(), await thrown(() => new Big(1).div(0))]);
