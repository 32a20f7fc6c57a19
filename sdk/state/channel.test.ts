import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import type { SharedState } from "../../gen/ts/sidecall/v1/state_pb.js";
import { ChatError } from "../client/errors.js";
import { applyEdits } from "../timeline/edits.js";
import { applyStatePatch } from "../timeline/states.js";
import { createChannel } from "./channel.js";
import { editsBetween, wireFromEdit } from "./edits-between.js";
import { editsOfInput } from "./model-edits.js";

// One text, a person, a model and a bad line. Each letter is used once, so it tells who wrote it and what became of it.

const bookmark = { key: "k", sessionId: "s" };
const moveNames = ["type", "type", "type", "erase", "save", "serve", "lose", "cut", "hear", "hear"] as const;
const modelMoves = ["begin", "write", "write", "commit", "stop"] as const;
const moves = fc.array(fc.tuple(fc.constantFrom(...moveNames, ...modelMoves), fc.nat(999)), {
  minLength: 30,
  maxLength: 90,
});

async function settle(): Promise<void> {
  for (let turns = 0; turns < 20; turns++) await undefined;
}

function createWorld() {
  let letters = 0;
  const letter = (): string => String.fromCharCode(0xac00 + letters++);
  const word = (): string => letter() + letter() + letter();
  const initial = { body: Array.from({ length: 30 }, word).join(" ") };
  let stored = {
    name: "t",
    version: 0,
    valueJson: JSON.stringify(initial),
    typedMembers: [],
    changedMembers: [],
    writeIds: [],
  } as never as SharedState;
  const body = (): string => JSON.parse(stored.valueJson).body;
  function store(edits: unknown, writeId: string, typedMembers: string[] = []): void {
    const patch = { name: "t", version: stored.version + 1, edits, writeId, typedMembers, changedMembers: ["body"] };
    stored = applyStatePatch(stored, patch as never);
  }

  const requests: { serve(): void; answer(): void; fail(): void }[] = [];
  const once = (_method: string, { edits, baseVersion, requestId }: Record<string, never>) =>
    new Promise((resolve, reject) =>
      requests.push({
        serve: () => baseVersion === stored.version && store(edits, requestId, ["body"]),
        answer: () => resolve({ state: stored }),
        fail: () => reject(new ChatError("unreachable", "cut")),
      }),
    );
  const options = {
    api: { once } as never,
    agent: "",
    name: "t",
    userTag: "",
    bookmark,
    mayShow: () => true,
    onChange() {},
  };
  const channel = createChannel({ base: initial, shown: initial }, options);
  const shown = (): string => channel.replica().shown.body as string;
  const show = (body: string): void => channel.change({ shown: { body } });

  const [typed, committed, gone, mayGo] = [new Set<string>(), new Set<string>(), new Set<string>(), new Set<string>()];
  let call: { callId: string; find?: string; text: string } | undefined;
  const inputOf = ({ find, text }: NonNullable<typeof call>) =>
    find ? { replace: [{ path: "/body", find, text }] } : { append: { body: text } };
  const erasedDuring = new Set<string | undefined>();
  let caret = 0;

  const act = {
    type(n: number) {
      if (n % 3 === 0) caret = n % 2 ? shown().length : n % (shown().length + 1);
      const key = n % 5 ? letter() : " ";
      typed.add(key);
      show(shown().slice(0, caret) + key + shown().slice(caret++));
    },
    erase(n: number) {
      const at = n % shown().length;
      gone.add(shown().charAt(at));
      erasedDuring.add(call?.callId);
      show(shown().slice(0, at) + shown().slice(at + 1));
    },
    save: () => void channel.flush().catch(() => {}),
    serve() {
      requests[0]?.serve();
      requests.shift()?.answer();
    },
    lose: () => requests.shift()?.fail(),
    cut() {
      requests[0]?.serve();
      requests.shift()?.fail();
    },
    hear() {
      const item = call && {
        type: "tool",
        status: "preparing",
        ...call,
        input: inputOf(call),
        stateCall: { name: "t" },
      };
      channel.hear(bookmark, stored, (item ? [item] : []) as never);
    },
    begin(n: number) {
      const find = n % 2 ? body().substr(n % body().length, 7) : undefined;
      call ??= { callId: letter(), find, text: "" };
      // The model means to take these out, whoever wrote them.
      for (const each of call.find ?? "") mayGo.add(each);
    },
    write(n: number) {
      if (call) call = { ...call, text: call.text + word() + (n % 2 ? " " : "") };
    },
    commit() {
      if (!call || (call.find && body().split(call.find).length !== 2)) return act.stop();
      const value = JSON.parse(stored.valueJson);
      store(editsBetween(value, applyEdits(value, editsOfInput(inputOf(call)))).map(wireFromEdit), call.callId);
      for (const each of call.text) committed.add(each);
      call = undefined;
    },
    stop() {
      // A word that the person has partly rewritten counts as theirs, with the model's letters that are left in it.
      for (const each of call?.text ?? "") (erasedDuring.has(call.callId) ? mayGo : gone).add(each);
      call = undefined;
    },
  };

  const wrong = (all: Set<string>, isWrong: (count: number, each: string) => boolean): string[] =>
    [...all].filter((each) => each !== " " && isWrong(shown().split(each).length - 1, each));
  const lostOf = (all: Set<string>) => wrong(all, (count, each) => count === 0 && !gone.has(each) && !mayGo.has(each));
  return {
    act,
    check() {
      expect(lostOf(typed), "lost keystrokes").toEqual([]);
      expect(
        wrong(typed, (count) => count > 1),
        "doubled keystrokes",
      ).toEqual([]);
    },
    async finish() {
      act.commit();
      for (let round = 0; round < 8; round++) {
        for (const move of [act.hear, act.save, act.serve]) await settle().then(move);
      }
      await settle();
      expect({ status: channel.info().status, shown: shown() }).toEqual({ status: "saved", shown: body() });
      expect(
        wrong(gone, (count, each) => count > 0 && !mayGo.has(each)),
        "letters that were erased, or whose edit was stopped",
      ).toEqual([]);
      expect(lostOf(committed), "lost letters of the model's").toEqual([]);
      expect(
        wrong(committed, (count) => count > 1),
        "doubled letters of the model's",
      ).toEqual([]);
    },
  };
}

test("however typing, previews, commits and lost requests interleave, each keystroke is kept once", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const property = fc.asyncProperty(moves, async (moves) => {
    const world = createWorld();
    for (const [name, n] of [["save", 0], ["serve", 0], ...moves] as const) {
      world.act[name](n);
      await settle();
      world.check();
    }
    await world.finish();
    world.check();
  });
  await fc.assert(property, { seed: 17, numRuns: Number(process.env.STATE_RUNS ?? 300) });
});
