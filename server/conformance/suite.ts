import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { fromText } from "@bufbuild/protobuf/txtpb";
import { type Case, SuiteSchema } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { runCase, stalls } from "./run-case.js";

export const protocols = {
  connect: Protocol.CONNECT_BINARY,
  "connect-json": Protocol.CONNECT_JSON,
  grpc: Protocol.GRPC,
};

export type ProtocolName = keyof typeof protocols;

export interface Outcome {
  /** "passed", or else what went wrong. */
  verdict: string;
  seconds: number;
}

const folder = new URL("cases/", import.meta.url);
/** After this long, a case that stalls is only waiting. */
const busyMs = 2_000;

/** Those that stall come first, so that the rest run while they wait. */
export const cases: Case[] = readdirSync(folder)
  .flatMap((file) => fromText(SuiteSchema, readFileSync(new URL(file, folder), "utf8")).cases)
  .sort((a, b) => Number(stalls(b)) - Number(stalls(a)));

export function holdsOver(each: Case, protocol: ProtocolName): boolean {
  return each.protocols.length === 0 || each.protocols.includes(protocols[protocol]);
}

/** Gives a function that runs cases in the order of its calls, with at most `jobs` of them busy at once. */
export function createRunner(jobs: number) {
  const waiting: (() => void)[] = [];
  let free = jobs;

  return async (each: Case, program: readonly string[], protocol: ProtocolName): Promise<Outcome> => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    const began = performance.now();
    const verdict = runCase(each, program, protocols[protocol]);
    void Promise.allSettled([stalls(each) ? delay(busyMs) : verdict]).then(() => {
      free++;
      waiting.shift()?.();
    });
    return { verdict: await verdict, seconds: (performance.now() - began) / 1_000 };
  };
}
