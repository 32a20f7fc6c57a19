import { create } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { defineTool, type ToolSpec } from "../../sdk/contract/tool.js";
import {
  backgroundCalls,
  cancel,
  deferToClock,
  hasRoomInBackground,
  moveToBackground,
  reminderTextOf,
} from "../engine/background.js";
import { settle, settleHiding } from "../engine/calls.js";
import type { Change } from "../engine/change.js";
import { type BackendTool, implement, type PerUser } from "./agent.js";
import { Ending } from "./ending.js";
import { describeTime, instantOf, isTimeZone, localDateOf } from "./local-time.js";
import { resolve } from "./toolbox.js";

// A reminder is the call that set it, which waits in the background until the clock settles it.

export interface ReminderOptions {
  /** An IANA name, for a user whose page has not said where they are. Defaults to "UTC". */
  timeZone?: PerUser<string | undefined>;
}

interface When {
  afterSeconds?: number;
  time?: string;
  date?: string;
  afterDays?: number;
}

interface Scope {
  change: Change;
  itemId: number;
  timeZone: string;
}

const set = {
  name: "reminder.set",
  title: "Reminder",
  summary: (input: unknown) => (input as { text: string }).text,
  description:
    "Remind the user of something later, once, in this conversation. Give either afterSeconds, or a time on the user's own clock. A time with no date and no afterDays is its next occurrence. To learn today's date, list the reminders.",
  approval: false,
  input: {
    type: "object",
    properties: {
      text: { type: "string", minLength: 1, maxLength: 500, description: "What to remind them of, in their language." },
      afterSeconds: { type: "number", minimum: 0, description: "How long from now." },
      time: { type: "string", pattern: "^\\d\\d:\\d\\d$", description: 'Local, from "00:00" to "23:59".' },
      date: { type: "string", pattern: "^\\d{4}-\\d\\d-\\d\\d$", description: "With time: the day, as YYYY-MM-DD." },
      afterDays: {
        type: "integer",
        minimum: 0,
        maximum: limits.scheduleDays,
        description: "With time: 1 is tomorrow.",
      },
    },
    required: ["text"],
  },
};

const list = {
  name: "reminder.list",
  title: "List reminders",
  description: "List this conversation's reminders, and get the user's date, time and time zone.",
  effect: "read-only" as const,
};

const remove = {
  name: "reminder.cancel",
  title: "Cancel a reminder",
  description: "Cancel a reminder of this conversation.",
  approval: false,
  input: { type: "object", properties: { id: { type: "integer" } }, required: ["id"] },
};

/**
 * The tools with which the model sets, lists and cancels reminders.
 *
 * @example
 * const tools = [cartAdd, ...reminderTools()];
 */
export function reminderTools({ timeZone: fallback }: ReminderOptions = {}): BackendTool[] {
  if (typeof fallback === "string") checkedZone(fallback);
  const tool = <Input>(spec: ToolSpec<unknown, unknown, "backend">, act: (scope: Scope, input: Input) => void) =>
    // All that each does is in the commit that ends it, so one that was cut off has done nothing.
    implement(defineTool({ ...spec, mode: "backend", idempotent: true }), async (input, context) => {
      const otherwise = checkedZone((await resolve(fallback, context)) ?? "UTC");
      return new Ending((change, itemId) => {
        const fromPage = change.state.page?.manifest?.timeZone ?? "";
        act({ change, itemId, timeZone: isTimeZone(fromPage) ? fromPage : otherwise }, input as Input);
      });
    });
  return [tool(set, setReminder), tool(list, listReminders), tool(remove, cancelReminder)];
}

function checkedZone(timeZone: string): string {
  if (isTimeZone(timeZone)) return timeZone;
  throw new Error(`reminderTools: ${JSON.stringify(timeZone)} is not a time zone, such as "Europe/Istanbul"`);
}

function setReminder(scope: Scope, when: When): void {
  const { change, itemId, timeZone } = scope;
  const dueTime = dueTimeOf(when, change.now, timeZone);
  const problem = whyNotSet(change, dueTime);
  if (problem) {
    fail(scope, `${problem} It is now ${describeTime(change.now, timeZone)}.`);
    return;
  }
  moveToBackground(change, itemId, `Reminder ${itemId} is set for ${describeTime(dueTime, timeZone)}.`);
  deferToClock(change, itemId, dueTime);
}

/** NaN if the fields name no time, or more than one. */
function dueTimeOf({ afterSeconds, time, date, afterDays }: When, now: number, timeZone: string): number {
  // Some models fill in each field that they do not need with 0.
  if (!time) return afterSeconds && !date && !afterDays ? now + afterSeconds * 1_000 : Number.NaN;
  if (afterSeconds || (date && afterDays)) return Number.NaN;
  const on = (days: number): number => instantOf(`${date ?? localDateOf(now, timeZone, days)}T${time}`, timeZone);
  return on(afterDays ?? (on(0) > now ? 0 : 1));
}

function whyNotSet(change: Change, dueTime: number): string | undefined {
  if (change.state.identity?.parent) return "A subagent cannot set a reminder.";
  if (Number.isNaN(dueTime)) return "Give either afterSeconds, or a real time with at most one of date and afterDays.";
  if (dueTime <= change.now) return "That time has passed.";
  if (dueTime > change.now + limits.scheduleMs) return `That is more than ${limits.scheduleDays} days ahead.`;
  const isFull = remindersIn(change).length >= limits.reminders || !hasRoomInBackground(change.state);
  return isFull ? `This conversation has no room for more reminders. Its limit is ${limits.reminders}.` : undefined;
}

function listReminders(scope: Scope): void {
  const { change, timeZone } = scope;
  const reminders = remindersIn(change).map(({ id, call, dueTime }) => ({
    id,
    text: reminderTextOf(call),
    due: describeTime(dueTime, timeZone),
  }));
  succeed(scope, { now: describeTime(change.now, timeZone), reminders });
}

function cancelReminder(scope: Scope, { id }: { id: number }): void {
  const open = remindersIn(scope.change).find((each) => each.id === id);
  if (open) {
    cancel(scope.change, open, "The assistant");
    succeed(scope, { cancelled: id });
  } else fail(scope, `No reminder ${id} is waiting. It may have come due, or been cancelled.`);
}

function remindersIn({ state }: Change) {
  return backgroundCalls(state).flatMap(({ id, call }) =>
    call.dueTime ? { id, call, dueTime: timestampMs(call.dueTime) } : [],
  );
}

function succeed({ change, itemId }: Scope, value: object): void {
  const result = create(ToolResultSchema, { value: { case: "json", value: JSON.stringify(value) } });
  settleHiding(change, itemId, { state: ToolCallState.SUCCEEDED, result }, true);
}

function fail({ change, itemId }: Scope, reason: string): void {
  settle(change, itemId, { state: ToolCallState.FAILED, reason });
}
