import { existsSync, statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type ExportText, parseExport, type Recording, splitExports } from "./export.js";
import type { Replay } from "./replay.js";
import { decodeText } from "./text.js";

/** One session to replay, or a file that could not be read. */
export type Case = { name: string } & (ExportText | { error: string });

export type Result = { name: string; seconds: number } & ({ replay: Replay } | { error: string });

/** "-" is standard input. */
export async function readText(file: string): Promise<string> {
  if (file === "-") return decodeText("Standard input", await buffer(process.stdin));
  return decodeText(file, await readFile(file));
}

/** Each session in these files, and in the .jsonl files under these folders. */
export async function findCases(paths: readonly string[]): Promise<Case[]> {
  const files = new Set((await Promise.all(paths.map(filesAt))).flat());
  const cases: Case[] = [];
  for (const file of files) cases.push(...(await casesIn(file)));
  return cases;
}

async function filesAt(path: string): Promise<string[]> {
  if (path === "-") return [path];
  if (!existsSync(path)) throw new Error(`There is no ${path}.`);
  if (!isFolder(path)) return [path];
  // Hidden files are an editor's or an archiver's, such as the "._a.jsonl" that macOS puts beside "a.jsonl".
  const files = (await readdir(path, { recursive: true }))
    .filter((name) => /\.jsonl$/i.test(name) && !/(^|[\\/])\./.test(name))
    .map((name) => join(path, name))
    .filter((file) => !isFolder(file));
  if (files.length === 0) throw new Error(`There is no .jsonl file in ${path}.`);
  return files.sort();
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

async function casesIn(file: string): Promise<Case[]> {
  try {
    const exports = splitExports(await readText(file));
    return exports.map((each) => ({ ...each, name: exports.length > 1 ? `${file}#${each.sessionId}` : file }));
  } catch (error) {
    return [{ name: file, error: messageOf(error) }];
  }
}

interface SuiteOptions {
  /** How many are replayed at a time. */
  jobs: number;
  play(recording: Recording): Promise<Replay>;
  onResult(result: Result, doneCount: number): void;
}

/** Gives the results in the order of the cases. Whatever goes wrong with one case is only that case's result. */
export async function runSuite(cases: readonly Case[], { jobs, play, onResult }: SuiteOptions): Promise<Result[]> {
  const results: Result[] = [];
  const waiting = cases.entries();
  let doneCount = 0;
  const work = async (): Promise<void> => {
    for (const [index, each] of waiting) {
      const start = performance.now();
      const outcome = "error" in each ? each : await attempt(async () => play(parseExport(each.text, each.firstLine)));
      results[index] = { ...outcome, name: each.name, seconds: (performance.now() - start) / 1_000 };
      onResult(results[index], ++doneCount);
    }
  };
  await Promise.all(Array.from({ length: Math.min(jobs, cases.length) }, work));
  return results;
}

function attempt(play: () => Promise<Replay>): Promise<{ replay: Replay } | { error: string }> {
  return play().then(
    (replay) => ({ replay }),
    (error) => ({ error: messageOf(error) }),
  );
}

function messageOf(error: unknown): string {
  return String(Object(error).message ?? error);
}
