import { readFileSync } from "node:fs";
import { fromText } from "@bufbuild/protobuf/txtpb";
import { describe, test } from "vitest";
import { CaseSchema } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { junitOf } from "../../server/conformance/junit.js";
import { runCase } from "../../server/conformance/run-case.js";
import { cases } from "../../server/conformance/suite.js";
import { bundled } from "./clients.js";

const broken = bundled("broken-adapter");

describe("the suite fails", { timeout: 120_000 }, () => {
  for (const [flaw, title, verdict] of [
    ["sends each retry as a new command", "doubles neither", /timeline: got .*"user: ha".*"user: ha".*, expected/],
    ["takes a refused claim for a grant", "does not run another client's call", /handlers: got \["echo started one"/],
    ["forgets its cursor", "catches up from its cursor", /snapshots: got 2, expected 1/],
    ["applies an update that it already has", "drops an update", /^Step 5: /],
    [
      "ignores a snapshot once it has a cursor",
      "takes a snapshot when its cursor",
      /^Step 7: handlers: got \["hang started one"\]/,
    ],
    ["forgets its mark", "takes a snapshot when the database", /timeline: got .*"user: lost"/],
    ["does not wait for a message", "keeps messages in order", /written: got .*"user: two".*"user: one"\]/],
    ["does not wait for a Stop", "sends a message after the Stop", /timeline: got .*"user: ho \(withdrawn\)"/],
    ["does not wait for a decision", "sends a message after the decision", /timeline: got .*"guarded cancelled"/],
    ["does not wait for a result", "sends a message after the result", /timeline: got .*"echo succeeded","user: ho"/],
    ["drops a message in an outage", "keeps a new session's messages", /written: got \[\]/],
    ["drops a message at a full queue", "waits for room", /^Step 7: handlers: got \[\]/],
    ["tries a refused message for ever", "lets a refused message", /written: got \["user: one"\]/],
    ["keeps a decision behind the messages that wait", "lets a decision", /never finished "decide"/],
    ["names no request in its Stop", "withdraws a message that", /got .*(echo started one|user: call echo:one)/],
    ["names no turn in its Stop", "harms no later turn", /stored: got .*"guarded cancelled"/],
    ["names the wrong turn in its Stop", "stops a turn that another", /^Step 5: .*got .*"guarded awaiting_approval"/],
    [
      "keeps a claim that it will not use",
      "releases a claim",
      /replies to ReleaseToolCall: got 0, expected at least 1/,
    ],
    ["ignores a call's scope", "does not run a call that was made", /handlers: got \["guarded started one"\]/],
    ["sends no tag for its user", "does not send a first message", /outcomes: got \["ok"\]/],
    ["ignores Retry-After", "waits out a Retry-After before it sends", /SubmitToolResult again \d+ ms before/],
    ["loses each delta's spaces", "hands out deltas while", /^Step 3: streaming: got \["é.*12"\]/],
    ["takes an internal error for final", "takes the errors internal", /got "invalid_argument", expected "ok"/],
  ]) {
    const chosen = cases.find((each) => each.title.startsWith(title));
    test.concurrent(`a client that ${flaw}`, async ({ expect }) => {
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
    expect((await runCase(idle, broken, Protocol.CONNECT_JSON)).split("\n")).toEqual([
      'At the end: faults that never fired: got ["loseReply"], expected []',
      "The steps so far:",
      '  1. fault: { lose_reply: "StopRun" }',
      '  2. client: { send: "ha" }',
    ]);
  });

  test("an adapter that a launcher starts, and that only complains", async ({ expect }) => {
    const launcher = ["sh", "-c", "echo Building >&2; sleep 0.1; echo done; cat; true"];
    expect(await runCase(cases[0], launcher, Protocol.GRPC)).toMatch(/not a Report .*: done\nBuilding/);
  });

  test("an adapter that has not been built", async ({ expect }) => {
    expect(await runCase(cases[0], [".cache/no-such-adapter"], Protocol.GRPC)).toMatch("The adapter did not start");
  });
});

test("each case that the protocol's page names exists", ({ expect }) => {
  const rows = readFileSync("docs/protocol.md", "utf8").split("## Timeouts and retries")[1].match(/^\|.*/gm);
  const names = rows.flatMap((row) => [...row.matchAll(/"(.*?)"/g)].map(([, name]) => name));
  expect(names.length).toBeGreaterThan(10);
  expect(names.filter((name) => !cases.some(({ title }) => title.startsWith(name)))).toEqual([]);
});

test("an adapter's words stay text in the JUnit report", ({ expect }) => {
  const report = junitOf([
    { title: "a & b", protocol: "grpc", verdict: '"</failure>\n\u001b[31m🥾\ud800', seconds: 1 },
  ]);
  expect(report).toContain(
    'name="a &#38; b" time="1.000"><failure message="&#34;&#60;/failure&#62;">&#34;&#60;/failure&#62;\n\ufffd[31m🥾\ufffd</failure>',
  );
});
