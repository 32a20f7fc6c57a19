import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { create, equals, fromJsonString, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { ErrorReason, type Event, type Item, ItemSchema, ItemState, type Run } from "sidecall/protocol";
import {
  CommandSchema,
  type Done,
  type Report,
  ReportSchema,
} from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";

function outcomeOf({ errorCode, errorReason }: Done): string {
  return errorReason ? `${errorCode} ${ErrorReason[errorReason].toLowerCase()}` : errorCode || "ok";
}

/** Starts an adapter, and keeps what it reports. `broken` aborts once it has done something that no case allows. */
export function startAdapter([program, ...args]: string[]) {
  const child = spawn(program, args);
  const broken = new AbortController();
  const fail = (why: string): void => broken.abort(new Error(why));
  const seen = {
    items: new Map<number, Item>(),
    run: undefined as Run | undefined,
    handlers: [] as { verb: string; callId: string; text: string }[],
    /** By the command's id: "pending", "ok", or the error's code and any reason. */
    outcomes: [] as string[],
    followError: "",
    stderr: "",
  };

  function takeEvent({ kind }: Event): void {
    if (kind.case === "run") seen.run = kind.value;
    if (kind.case === "removal") for (const id of kind.value.itemIds) seen.items.delete(id);
    if (kind.case !== "item") return;
    const [before, item] = [seen.items.get(kind.value.id), kind.value];
    const isRepeat = before && item.state !== ItemState.STREAMING && equals(ItemSchema, before, item);
    if (isRepeat) fail(`The client handed out an item twice: ${toJsonString(ItemSchema, item)}`);
    seen.items.set(item.id, item);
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
      fail(`The adapter wrote a line that is not a Report (${error.message}): ${line}`);
    }
  });
  child.stderr.on("data", (chunk) => {
    seen.stderr += chunk;
  });
  child.on("error", (error) => fail(`The adapter did not start (${error.message}). \`make conformance\` builds it.`));
  child.stdin.on("error", () => fail("The adapter stopped reading."));
  child.on("close", (code) => fail(`The adapter exited with ${code}.`));
  const closed = once(child, "close").catch(() => {});

  return {
    seen,
    broken: broken.signal,
    /** Gives the command's id. */
    write(kind: MessageInitShape<typeof CommandSchema>["kind"]): number {
      const id = seen.outcomes.push("pending") - 1;
      child.stdin.write(`${toJsonString(CommandSchema, create(CommandSchema, { id, kind }))}\n`);
      return id;
    },
    async close(): Promise<void> {
      child.kill("SIGKILL");
      await closed;
    },
  };
}
