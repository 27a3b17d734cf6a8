import { enablePatches, produce, produceWithPatches } from "immer";

import { answer } from "./_shared.js";

enablePatches();

export default answer(() => {
  const base = [{ title: "a", done: true }, { title: "b", done: false }];
  const next = produce(base, (draft) => void (draft[1].done = true));
  return [next, next[0] === base[0], Object.isFrozen(next), produceWithPatches(next, (draft) => void draft.push({ title: "c" }))];
});
