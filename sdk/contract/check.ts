import { stateAlias, widgetAlias } from "./names.js";
import { isJsonObject } from "./schema.js";
import type { State } from "./state.js";
import type { Tool } from "./tool.js";
import type { WidgetSchema } from "./widget.js";
import { wireEffects, wireModes } from "./wire-names.js";

// What makes a contract unusable. The server asks at start-up, and the protoc plugin as it generates.

/** The most that every provider takes. */
export const toolNameLength = 64;

export function problemOfTool(tool: Tool): string | undefined {
  const { mode, effect, approval } = tool;
  return firstOf(
    tool.kind !== "tool" && "it must come from defineTool",
    problemOfLabels(tool, toolNameLength),
    !Object.hasOwn(wireModes, mode) && `${JSON.stringify(mode)} is not a mode`,
    !Object.hasOwn(wireEffects, effect) && `${JSON.stringify(effect)} is not an effect`,
    mode === "human" && Boolean(approval) && "a human tool is a question, and cannot also ask for approval",
    effect === "sensitive" && (approval ?? true) !== true && "a sensitive tool always asks, so remove `approval`",
    problemOfConsent(tool),
    mode === "backend" && tool.requiredOnPage && "a backend tool cannot be required on the page",
    mode !== "backend" &&
      (tool.background || tool.deferred) &&
      'only a tool with mode: "backend" can be in the background or deferred',
    // Timers overflow past 24 days. A wait for a person is a stored time, and may be longer.
    problemOfDuration("timeoutMs", tool.timeoutMs, 2 ** 31 - 1),
    problemOfDuration("expireAfterMs", tool.expireAfterMs, 1e13),
  );
}

export function problemOfWidget(widget: WidgetSchema): string | undefined {
  return problemOfLabels(widget, toolNameLength - widgetAlias("").length);
}

export function problemOfState(state: State): string | undefined {
  return firstOf(
    state.kind !== "state" && "it must come from defineState",
    problemOfLabels(state, toolNameLength - stateAlias("").length),
    !["session", "user"].includes(state.scope) && `${JSON.stringify(state.scope)} is not a scope`,
    !state.schema && "it needs a schema",
    !isJsonObject(state.initial) && "it needs an `initial` value, which is an object",
  );
}

/** Whether calls wait for a person, or the rule that decides that for each. */
export function approvalOf({ mode, effect, approval }: Tool): NonNullable<Tool["approval"]> {
  if (mode === "human") return false;
  // Only a plain false waives consent.
  return approval === undefined
    ? effect !== "read-only"
    : typeof approval === "function"
      ? approval
      : approval !== false;
}

export function isLegalName(name: string, maxLength: number): boolean {
  return typeof name === "string" && /^[a-zA-Z][\w.-]*$/.test(name) && name.length <= maxLength;
}

function problemOfConsent(tool: Tool): string | undefined {
  const { effect, summary, editable = [], remember = false } = tool;
  return firstOf(
    summary !== undefined && typeof summary !== "function" && "`summary` must be a function of the input",
    !Array.isArray(editable) && "`editable` must be a list of the input's members",
    !["boolean", "function"].includes(typeof remember) && "`remember` must be true, or a function of the input",
    effect === "sensitive" && remember && "a sensitive tool always asks, so remove `remember`",
  );
}

function problemOfLabels(
  { name, description, pageOnly }: Tool | WidgetSchema | State,
  maxLength: number,
): string | undefined {
  return firstOf(
    pageOnly && "it is the page's copy, which has no schemas. Import it from the _sidecall file, not _sidecall_page",
    !isLegalName(name, maxLength) &&
      `its name must be a letter, then letters, digits, ".", "_" or "-", ${maxLength} in all at most`,
    typeof description !== "string" && "it needs a description",
  );
}

function problemOfDuration(field: string, ms: number | undefined, max: number): string | false {
  return ms !== undefined && !(ms > 0 && ms <= max) && `${field} must be a number from 1 to ${max}`;
}

function firstOf(...problems: (string | false | undefined)[]): string | undefined {
  return problems.find(Boolean) || undefined;
}
