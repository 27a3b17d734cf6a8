import "reflect-metadata";

export const seen: unknown[] = [];

export enum Role { Admin = "admin", Guest = "guest" }
export enum Level { Low, High }
export interface Shape { sides: number }

export const mark = (label: string): any => (target: any, key?: string, detail?: unknown) => {
  const types = ["type", "paramtypes", "returntype"].map((kind) => Reflect.getMetadata(`design:${kind}`, target, key!));
  seen.push([label, key, typeof detail === "number" ? detail : typeof detail, types.flat().map((type) => type?.name)]);
};

export let count = 0;
export function increment(this: unknown) {
  count += 1;
  return typeof this;
}
