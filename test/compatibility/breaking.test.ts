import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** Runs `make breaking` in a copy of the protos, with one edit. */
function breakingAfter(file: string, before: string, after: string) {
  const copy = mkdtempSync(join(tmpdir(), "sidecall-breaking-"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  const makefiles = ["Makefile", "sdk/go/tasks.mk", "sdk/python/tasks.mk"];
  for (const path of [...makefiles, "buf.yaml", "proto", "test/compatibility/baseline.binpb"]) {
    cpSync(path, join(copy, path), { recursive: true });
  }
  const path = join(copy, "proto/sidecall", file);
  const source = readFileSync(path, "utf8");
  expect(source).toContain(before);
  writeFileSync(path, source.replace(before, after));
  // With INSTALLED naming a file that is there, the copy installs nothing.
  const args = ["--silent", "--old-file=buf.yaml", "INSTALLED=buf.yaml", `BIN=${resolve("node_modules/.bin")}`];
  const { status, stdout } = spawnSync("make", [...args, "breaking"], { cwd: copy, encoding: "utf8" });
  return { passes: status === 0, stdout };
}

test.for([
  ["a renumbered field", "v1/event.proto", "bool caught_up = 4;", "bool caught_up = 9;", /"caught_up".* deleted/],
  ["a renamed field", "v1/event.proto", "bool caught_up = 4;", "bool current = 4;", /from "caught_up" to "current"/],
  ["a changed type", "v1/event.proto", "uint32 cursor = 2;", "uint64 cursor = 2;", /from "uint32" to "uint64"/],
  ["a removed enum value", "v1/session.proto", "RUN_STATE_STOPPED = 5;", "", /"5" on enum "RunState" was deleted/],
  ["a renamed method", "v1/session_service.proto", "rpc StopRun(", "rpc Stop(", /RPC "StopRun".* deleted/],
  ["a change to what is stored", "log/v1/log.proto", " events = ", " changes = ", /from "events" to "changes"/],
])("`make breaking` fails on %s, and names it", ([, file, before, after, complaint]) => {
  expect(breakingAfter(file, before, after)).toEqual({ passes: false, stdout: expect.stringMatching(complaint) });
});

test.for([
  ["an added field", "v1/event.proto", "bool caught_up = 4;", "bool caught_up = 4; string added = 99;"],
  ["any change to the conformance messages", "conformance/v1/case.proto", "string title = 1;", ""],
])("`make breaking` allows %s", ([, file, before, after]) => {
  expect(breakingAfter(file, before, after)).toEqual({ passes: true, stdout: "" });
});
