import { readFile } from "node:fs/promises";
import { printable } from "../../sdk/printable.js";
import type { Agent } from "../agents/agent.js";
import { checkAgent } from "../agents/toolbox.js";
import { isRemote } from "../runtime/step-job.js";
import { type Conversation, conversationOf } from "./conversation.js";
import { type DiffLine, diffLines, formatLine } from "./diff.js";
import { parseExport, type Recording } from "./export.js";
import { playTurn, Stuck } from "./play.js";
import { openStage } from "./stage.js";
import { decodeText } from "./text.js";
import { linesOf } from "./transcript.js";
import { type RecordedTurn, turnsOf } from "./turns.js";

export interface ReplayOptions {
  /**
   * In place of the agent's model, one that repeats what the model wrote in the recording. It needs no key, and
   * checks the agent's tools, schemas and approval rules.
   */
  recordedModel?: boolean;
}

export interface Replay {
  /** True if a call or a widget was added, left out, moved or changed, or the replay stopped. */
  callsDiffer: boolean;
  textDiffers: boolean;
  /** Why the replay could not go on to the end, if it could not. */
  stopped: string | undefined;
  /** The diff of each turn, and a summary. */
  report: string;
  /** What the replay's model steps used. Both are 0 with `recordedModel`. */
  tokens: Tokens;
  /** What the recording used for the turns that were replayed. */
  recordedTokens: Tokens;
}

export interface Tokens {
  input: number;
  output: number;
}

/**
 * Runs an exported session again with this agent. No tool runs: the recording answers each call.
 * Takes the file's path or URL, or its text.
 *
 * @example
 * const { callsDiffer, report } = await replay("test/cancel.jsonl", agent);
 */
export async function replay(exported: string | URL, agent: Agent, options: ReplayOptions = {}): Promise<Replay> {
  const isText = typeof exported === "string" && exported.trimStart().startsWith("{");
  const text = isText ? exported : decodeText(exported, await readFile(exported));
  return replayRecording(parseExport(text), agent, options);
}

export async function replayRecording(recording: Recording, agent: Agent, options: ReplayOptions): Promise<Replay> {
  checkAgent(agentNameOf(recording), agent);
  if (isRemote(agent) && !options.recordedModel && [agent.model].flat().length === 0) {
    throw new Error("A replay runs no tool, so it cannot call a remote agent. Replay with the recorded model.");
  }
  const cast = { agent, repeatsModel: options.recordedModel === true };
  const recorded = conversationOf(recording.records);
  const turns = turnsOf(recorded);
  const stage = await openStage(recording);
  let played = 0;
  let stopped: string | undefined;
  try {
    for (const turn of turns) {
      played++;
      await playTurn(stage, cast, recorded, turn);
    }
  } catch (error) {
    if (!(error instanceof Stuck)) {
      await stage.close();
      throw error;
    }
    stopped = error.message;
  }
  const replayed = conversationOf(await stage.records({ unmasked: recorded.masked.size === 0 }).finally(stage.close));
  const newTurns = turnsOf(replayed);
  const diffs = turns
    .slice(0, played)
    .map((turn, index) => diffLines(linesOf(recorded, turn), linesOf(replayed, newTurns[index])));
  return {
    ...resultOf(diffs, turns.length, stopped, subagentNotes(recorded)),
    tokens: tokensOf(cast.repeatsModel ? [] : newTurns),
    recordedTokens: tokensOf(turns.slice(0, played)),
  };
}

function tokensOf(turns: readonly RecordedTurn[]): Tokens {
  const usage = turns.flatMap((turn) => turn.usage);
  const sum = (kind: "inputTokens" | "outputTokens"): number => usage.reduce((total, each) => total + each[kind], 0);
  return { input: sum("inputTokens"), output: sum("outputTokens") };
}

/** A subagent's answer is a tool's result like any other, so a change to that agent shows only in its own session. */
function subagentNotes({ items }: Conversation): string[] {
  const children = new Map(items.flatMap(({ child }) => (child ? [[child.sessionId, child.agent]] : [])));
  return [...children].map(([id, agent]) =>
    printable(`The subagent ${agent} did not run: the recording answered for it. Its own session is ${id}.`),
  );
}

export function agentNameOf({ records }: Recording): string {
  return records[0]?.owner?.agent ?? "";
}

function resultOf(diffs: DiffLine[][], turnCount: number, stopped: string | undefined, notes: string[]) {
  const differs = (kind: DiffLine["kind"]): boolean =>
    diffs.flat().some((line) => line.kind === kind && line.sign !== " ");
  const callsDiffer = stopped !== undefined || differs("call");
  const textDiffers = differs("text");
  const verdict = callsDiffer ? "the calls differ" : textDiffers ? "the same calls, with other text" : "no difference";
  const summary = stopped
    ? `Stopped in turn ${diffs.length} of ${turnCount}. ${printable(stopped)}`
    : `Replayed ${turnCount} ${turnCount === 1 ? "turn" : "turns"}: ${verdict}.`;
  const sections = diffs.map((lines, index) => [`Turn ${index + 1}`, ...lines.map(formatLine)].join("\n"));
  return { callsDiffer, textDiffers, stopped, report: [...sections, ...notes, summary].join("\n\n") };
}
