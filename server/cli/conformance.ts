import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { hasFailed, junitOf, type Result } from "../conformance/junit.js";
import type { ProtocolName } from "../conformance/suite.js";
import { UsageError } from "./usage-error.js";

export const conformanceHelp = `sidecall conformance [--protocol NAME] [--case TEXT] [--skip TEXT] [--junit FILE] [--jobs N] -- COMMAND

  --protocol NAME   connect (binary, the default), connect-json or grpc. May be repeated.
  --case TEXT       Runs only the cases whose titles have this text. May be repeated.
  --skip TEXT       Reports the cases whose titles have this text as skipped. May be repeated.
  --junit FILE      Also writes the results there, as JUnit XML.
  --jobs N          How many cases are at work at once. Defaults to 4.

COMMAND starts your client's adapter, once for each case. docs/conformance.md says what an adapter must do.`;

export async function conformance(args: string[]): Promise<void> {
  const { values, positionals: program } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      protocol: { type: "string", multiple: true, default: ["connect"] },
      case: { type: "string", multiple: true, default: [""] },
      skip: { type: "string", multiple: true, default: [] },
      junit: { type: "string" },
      jobs: { type: "string", default: "4" },
    },
  });
  if (!program[0]) throw new UsageError("Give the adapter's command after --.");
  if (!/^[1-9]\d*$/.test(values.jobs)) throw new UsageError("--jobs takes a number from 1 up.");
  const { cases, createRunner, holdsOver, protocols } = await import("../conformance/suite.js");
  const names = [...new Set(values.protocol)] as ProtocolName[];
  if (!names.every((name) => Object.hasOwn(protocols, name))) {
    throw new UsageError(`--protocol takes one of ${Object.keys(protocols).join(", ")}.`);
  }
  const all = cases.flatMap((each) =>
    names.filter((name) => holdsOver(each, name)).map((name) => [each, name] as const),
  );
  const unmatched = values.case.find((text) => !all.some(([{ title }]) => title.includes(text)));
  if (unmatched !== undefined) throw new UsageError(`No case has ${JSON.stringify(unmatched)} in its title.`);
  const chosen = all.filter(([{ title }]) => values.case.some((text) => title.includes(text)));
  const isSkipped = (title: string): boolean => values.skip.some((text) => title.includes(text));
  // Otherwise `--skip "$UNSET"` would pass any client.
  if (chosen.every(([{ title }]) => isSkipped(title))) throw new UsageError("--skip leaves no case to run.");
  if (values.junit) mkdirSync(dirname(values.junit), { recursive: true });

  const run = createRunner(Number(values.jobs));
  const results = await Promise.all(
    chosen.map(async ([each, protocol]) => {
      const { title } = each;
      const result = { title, protocol, ...(isSkipped(title) ? {} : await run(each, program, protocol)) };
      console.log(lineOf(result));
      return result;
    }),
  );

  if (values.junit) writeFileSync(values.junit, junitOf(results));
  const passed = results.filter(({ verdict }) => verdict === "passed").length;
  const failed = results.filter(hasFailed).length;
  console.log(`\n${passed} passed, ${failed} failed, ${results.length - passed - failed} skipped`);
  if (failed > 0) throw new Error("The client does not conform.");
}

function lineOf(result: Result): string {
  const { title, protocol, verdict } = result;
  if (hasFailed(result)) return `FAIL  ${protocol}  ${title}\n${verdict?.replace(/^/gm, "      ")}`;
  return `${verdict ? "pass" : "skip"}  ${protocol}  ${title}`;
}
