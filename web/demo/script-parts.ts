// What the scripts of both demos do alike.
import type { JsonObject } from "sidecall";
import type { ScriptedReply, ScriptedTurn } from "sidecall/testing";
import * as z from "zod";

type Named = Parameters<ScriptedTurn["resultOf"]>[0];

/** Calls a tool, and in the next step puts its result into words. */
export function callThenSay(
  { resultOf }: ScriptedTurn,
  call: Named,
  input: JsonObject,
  words: (value: unknown) => string,
): ScriptedReply {
  const result = resultOf(call);
  if (!result) return { call, input };
  return result.ok ? words(result.value) : "I have not done that.";
}

export function helpWith(phrases: readonly string[]): string {
  return `I follow a script, so I know only a few things. Try:\n\n${phrases.map((each) => `- ${each}`).join("\n")}`;
}

const seconds: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: 86_400 };

/** Understands "remind me to call in 5 minutes", and "remind me in 5 minutes to call". */
export function remind(text: string, turn: ScriptedTurn): ScriptedReply {
  const [when = "", count = "10", unit = "second"] = text.match(/\bin (\d+) (second|minute|hour|day)s?\b/i) ?? [];
  const what = text
    .replace(when, "")
    .replace(/^.*?remind me\s*(to|about|of)?\b/i, "")
    .trim();
  const input = { text: what || "Come back to this", afterSeconds: Number(count) * (seconds[unit.toLowerCase()] ?? 1) };
  return callThenSay(turn, "reminder.set", input, () => "I will remind you, even if the server restarts meanwhile.");
}

export function handOver({ step }: ScriptedTurn, reason: string): ScriptedReply {
  if (step > 0) return "I am back. What else can I do?";
  const hint = "To play that person, open the console from the link that `sidecall demo` printed, and go to its inbox.";
  return [`I will ask for a person. ${hint}`, { call: "handoff", input: { reason } }];
}

/** How a background call ended. One that the user cancelled is no news to them. */
export function endOf({ step, lateResultOf }: ScriptedTurn, tool: Named): ReturnType<ScriptedTurn["lateResultOf"]> {
  const ended = step === 0 ? lateResultOf(tool) : undefined;
  return ended?.ok || !String(ended?.value).startsWith("Cancelled.") ? ended : undefined;
}

/** What to say of the reminders that are due, and of an export that has ended. */
export function news(turn: ScriptedTurn, exportTool: Named): string[] {
  if (turn.step > 0) return [];
  const said = turn.reminders.map((text) => `Here is your reminder: **${text}**.`);
  const exported = endOf(turn, exportTool);
  if (!exported) return said;
  const url = z.object({ url: z.string() }).safeParse(exported.value).data?.url;
  return [...said, url ? `Your export is ready: [${url.split("/").at(-1)}](${url})` : "The export did not finish."];
}
