import { test, vi } from "vitest";
import { cases, createRunner, holdsOver } from "../../server/conformance/suite.js";
import { clients } from "./clients.js";

// The runner queues the cases, and gives each step a deadline.
vi.setConfig({ maxConcurrency: Infinity, testTimeout: 0 });
const run = createRunner(5);

// `make test` needs only Node. `make conformance` builds the other adapters, and names them here.
const chosen = (process.env.CONFORMANCE_CLIENTS ?? "typescript light").split(" ").flatMap((name) => {
  if (!(name in clients)) throw new Error(`There is no client "${name}" in clients.ts.`);
  const program = clients[name].adapter();
  return clients[name].protocols.map((protocol) => ({ name, program, protocol }));
});

for (const each of cases) {
  for (const { name, program, protocol } of chosen.filter(({ protocol }) => holdsOver(each, protocol))) {
    test.concurrent(`the ${name} client, over ${protocol}, ${each.title}`, async ({ expect }) => {
      const { verdict } = await run(each, program, protocol);
      expect(verdict, verdict).toBe("passed");
    });
  }
}
