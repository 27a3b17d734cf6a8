import { formatEther, id, Interface, JsonRpcProvider, verifyMessage, Wallet } from "ethers";

import { answer, mock } from "./_shared.js";

export default answer(async () => {
  const [wallet, provider] = [new Wallet(id("seed")), new JsonRpcProvider(`${mock}/rpc`)];
  const signature = await wallet.signMessage("é");
  const balance = await provider.getBalance(wallet.address);
  provider.destroy();
  return [signature, verifyMessage("é", signature), formatEther(balance), new Interface(["function transfer(address, uint)"]).encodeFunctionData("transfer", [wallet.address, 1n])];
});
