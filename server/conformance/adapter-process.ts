import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { create, equals, fromJsonString, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import {
  CommandSchema,
  type Done,
  type Report,
  ReportSchema,
} from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type { Event } from "../../gen/ts/sidecall/v1/event_pb.js";
import type { Run } from "../../gen/ts/sidecall/v1/session_pb.js";
import { type Item, ItemSchema, ItemState, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";

/** All that an adapter has reported. */
export interface Reported {
  items: Map<number, Item>;
  run?: Run;
  handlers: { verb: string; callId: string; text?: string }[];
  /** By the command's id: "pending", "ok", or the error's code and any reason. */
  outcomes: string[];
  followError: string;
  /** The end of it. */
  stderr: string;
}

export type CommandKind = MessageInitShape<typeof CommandSchema>["kind"];

const stderrLength = 8_000;

function outcomeOf({ errorCode, errorReason }: Done): string {
  const reason = errorReason && ErrorReason[errorReason];
  return reason ? `${errorCode} ${reason.toLowerCase()}` : errorCode || "ok";
}

/** Starts an adapter, and keeps what it reports. `fail` is told once it has done something that no case allows. */
export function startAdapter([program = "", ...args]: readonly string[], fail: (why: string) => void) {
  const child = spawn(program, args);
  const seen: Reported = { items: new Map(), handlers: [], outcomes: [], followError: "", stderr: "" };

  function takeItem(item: Item): void {
    const before = seen.items.get(item.id);
    const isRepeat = before && item.state !== ItemState.STREAMING && equals(ItemSchema, before, item);
    if (isRepeat) fail(`The client handed out an item twice: ${toJsonString(ItemSchema, item)}`);
    seen.items.set(item.id, item);
  }

  function takeDelta(id: number, text: string): void {
    // A client need not hand an item out before its first text.
    const message = { case: "message", value: { role: Role.ASSISTANT } } as const;
    const item = seen.items.get(id) ?? create(ItemSchema, { id, state: ItemState.STREAMING, content: message });
    if (item.content.case === "message") item.content.value.text += text;
    seen.items.set(id, item);
  }

  function takeEvent({ itemId, kind }: Event): void {
    if (kind.case === "run") seen.run = kind.value;
    if (kind.case === "removal") for (const id of kind.value.itemIds) seen.items.delete(id);
    if (kind.case === "item") takeItem(kind.value);
    if (kind.case === "delta") takeDelta(itemId, kind.value);
  }

  function take({ kind: { case: kind, value } }: Report): void {
    if (kind === "done") seen.outcomes[value.id] = outcomeOf(value);
    if (kind === "event") takeEvent(value);
    if (kind === "followError") seen.followError = value;
    if (kind === "snapshot") {
      seen.items = new Map(value.items.map((item) => [item.id, item]));
      seen.run = value.run;
    }
    if (kind === "handlerStarted" || kind === "handlerAborted") {
      const verb = kind === "handlerStarted" ? "started" : "aborted";
      seen.handlers.push({ verb, callId: value.callId, text: value.input?.text });
    }
  }

  createInterface(child.stdout).on("line", (line) => {
    try {
      take(fromJsonString(ReportSchema, line));
    } catch (error) {
      fail(`The adapter wrote a line that is not a Report (${(error as Error).message}): ${line.slice(0, 500)}`);
    }
  });
  child.stderr.setEncoding("utf8").on("data", (chunk) => {
    seen.stderr = (seen.stderr + chunk).slice(-stderrLength);
  });
  child.on("error", (error) => fail(`The adapter did not start (${error.message}).`));
  // An adapter that has stopped reading has exited, or leaves its command unfinished. Either says more.
  child.stdin.on("error", () => {});
  child.on("close", (code, signal) => fail(`The adapter exited with ${code ?? signal}.`));
  const closed = new Promise((resolve) => child.once("close", resolve));

  return {
    seen,
    /** Gives the command's id. */
    write(kind: CommandKind): number {
      const id = seen.outcomes.push("pending") - 1;
      child.stdin.write(`${toJsonString(CommandSchema, create(CommandSchema, { id, kind }))}\n`);
      return id;
    },
    async close(): Promise<void> {
      // The program may be a launcher, whose child has these pipes too, and exits when its stdin ends.
      for (const pipe of child.stdio) pipe?.destroy();
      child.kill("SIGKILL");
      await closed;
    },
  };
}
