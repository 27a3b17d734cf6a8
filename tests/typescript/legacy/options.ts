import { Provider } from "./provider";

export interface Options { name: string }
export const providers = [Provider];
