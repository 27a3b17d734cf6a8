import { Web3 } from "web3";

import { answer, mock } from "./_shared.js";

export default answer(async () => {
  const { eth, utils } = new Web3(`${mock}/rpc`);
  const account = eth.accounts.privateKeyToAccount(utils.sha3("seed"));
  return [account.sign("é").signature, utils.fromWei(await eth.getBalance(account.address), "ether"), eth.abi.encodeParameters(["uint256", "string"], [1, "é"])];
});
