import { describe, test } from "vitest";
import { Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { clients } from "./clients.js";
import { cases, movesClock, runCase } from "./runner.js";

// `make test` needs only Node. `make conformance` builds the other adapters, and names them here.
const names = (process.env.CONFORMANCE_CLIENTS ?? "typescript light").split(" ");

for (const name of names) {
  if (!(name in clients)) throw new Error(`There is no client "${name}" in clients.ts.`);
  const { adapter, protocols } = clients[name];
  const program = adapter();
  for (const protocol of protocols) {
    describe(`the ${name} client, over ${Protocol[protocol]}`, () => {
      for (const each of cases) {
        test(each.title, { concurrent: !movesClock(each), timeout: 120_000 }, async ({ expect }) => {
          const verdict = await runCase(each, program, protocol);
          expect(verdict, verdict).toBe("passed");
        });
      }
    });
  }
}
