import { createHash } from "node:crypto";
import { vi } from "vitest";

/** Seeds `Math.random` and `crypto.getRandomValues`, until the returned function is called. */
export function seedRandomness(seed: number): () => void {
  let state = createHash("sha256").update(String(seed)).digest().readUInt32BE();
  const realRandom = Math.random;
  Math.random = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  const ids = vi
    .spyOn(crypto, "getRandomValues")
    .mockImplementation((bytes) => (bytes as Uint8Array).map(() => below(256)));
  return () => {
    Math.random = realRandom;
    ids.mockRestore();
  };
}

export const below = (limit: number): number => Math.floor(Math.random() * limit);
