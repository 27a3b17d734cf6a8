import BigNumber from "bignumber.js";

import { answer } from "./_shared.js";

export default answer(() => [new BigNumber(0.1).plus(0.2), new BigNumber(2).sqrt(), new BigNumber("1234567.891").toFormat(2), new BigNumber("ff.8", 16).pow(9).toString(2)]);
