import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { appSizes, gzipSize } from "../../bench/size/measure.mjs";

const sizeOf = (name) => gzipSize(readFileSync(`dist/${name}`));

test("embed.js is at most 30,000 bytes gzipped, and opening the chat adds at most 123,000", () => {
  expect(sizeOf("embed.js")).toBeLessThanOrEqual(30_000);
  expect(sizeOf("embed-chat.js")).toBeLessThanOrEqual(123_000);
});

// The benchmarks have a package of their own, in which "sidecall" is installed only when they run.
const alias = { "sidecall/react": "./dist/sdk/react/index.js" };

test("a React app loads the panel on demand, and at most 161,000 bytes gzipped with it", async () => {
  const { closed, open } = await appSizes("bench/size/contenders/sidecall.mjs", { alias });
  expect(open.gzipKb).toBeGreaterThan(closed.gzipKb + 10);
  expect(open.gzipKb).toBeLessThanOrEqual(161);
});
