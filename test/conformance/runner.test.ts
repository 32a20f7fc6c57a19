import { fromText } from "@bufbuild/protobuf/txtpb";
import { describe, test } from "vitest";
import { CaseSchema } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { bundled } from "./clients.js";
import { cases, movesClock, runCase } from "./runner.js";

const broken = bundled("broken-adapter");

describe("the suite fails", { timeout: 60_000 }, () => {
  for (const [flaw, title, verdict] of [
    ["sends each retry as a new command", "doubles neither", /timeline: got .*"user: ha".*"user: ha".*, expected/],
    ["takes a refused claim for a grant", "does not run a call whose claim", /handlers: got \["echo started one"/],
    ["forgets its cursor", "catches up from its cursor", /snapshots: got 2, expected 1/],
    ["applies an update that it already has", "drops an update", /^Step 5: /],
    ["ignores a snapshot once it has a cursor", "takes a snapshot", /^Step 7: handlers: got \["hang started one"\]/],
  ]) {
    const chosen = cases.find((each) => each.title.startsWith(title));
    test(`a client that ${flaw}`, { concurrent: !movesClock(chosen) }, async ({ expect }) => {
      expect(await runCase(chosen, [...broken, flaw], Protocol.CONNECT_BINARY, verdict)).toMatch(verdict);
    });
  }

  test("a client that hands out an item twice", async ({ expect }) => {
    const line = JSON.stringify({ event: { item: { id: 1, state: "ITEM_STATE_COMPLETE", message: { text: "ha" } } } });
    const stutterer = [process.execPath, "-e", `console.log('${line}\\n${line}'); process.stdin.resume()`];
    expect(await runCase(cases[0], stutterer, Protocol.CONNECT_JSON)).toMatch("handed out an item twice");
  });

  test("a case whose fault never fires", async ({ expect }) => {
    const idle = fromText(CaseSchema, 'steps { fault { lose_reply: "StopRun" } } steps { client { send: "ha" } }');
    expect(await runCase(idle, broken, Protocol.CONNECT_JSON)).toMatch('never fired: got ["loseReply"]');
  });

  test("an adapter that has not been built", async ({ expect }) => {
    expect(await runCase(cases[0], [".cache/no-such-adapter"], Protocol.GRPC)).toMatch("The adapter did not start");
  });
});
