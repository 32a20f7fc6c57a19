import { approvalOf } from "../../sdk/contract/check.js";
import type { Schema } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import type { Tool, ToolEffect } from "../../sdk/contract/tool.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { timeoutOf } from "../agents/check-call.js";
import { inputOf } from "../agents/offer.js";
import { payloadChanges, payloadOf } from "./payloads.js";

/** One kind of contract: what a snapshot keeps of it, and which changes to that break a client or weaken consent. */
interface Kind<Contract, Kept> {
  label: string;
  keep(contract: Contract): Kept;
  changes(old: Kept, now: Kept): (string | false)[];
}

const defineKind = <Contract, Kept>(kind: Kind<Contract, Kept>) => kind;

const effects: ToolEffect[] = ["read-only", "mutating", "sensitive"];
const approvals = ["never", "by rule", "always"];

const tools = defineKind({
  label: "Tool",
  keep(tool: Tool) {
    const { mode, effect, idempotent = false, requiredOnPage = false } = tool;
    const approval = approvalOf(tool);
    const showResult = mode === "backend" && Boolean(tool.showResult);
    return {
      mode,
      effect,
      approval: typeof approval === "function" ? "by rule" : approval ? "always" : "never",
      ...(tool.remember && { remember: true }),
      idempotent,
      requiredOnPage,
      showResult,
      ...(tool.background && { background: true }),
      ...(tool.deferred && { deferred: true }),
      timeoutMs: timeoutOf({ ...tool, background: tool.background || tool.deferred }),
      input: payloadOf(inputOf(tool), { isRead: mode !== "backend" }),
      output: payloadOf(tool.output, { isRead: showResult }),
    };
  },
  changes(old, now) {
    if (old.mode !== now.mode) return [`its mode changed from ${old.mode} to ${now.mode}`];
    const isWeaker = effects.indexOf(now.effect) < effects.indexOf(old.effect);
    const asksLess = !isWeaker && approvals.indexOf(now.approval) < approvals.indexOf(old.approval);
    const isOnPage = old.mode === "frontend";
    return [
      isWeaker && `its effect was weakened from ${old.effect} to ${now.effect}`,
      asksLess && `it no longer ${now.approval === "never" ? "" : "always "}asks for approval`,
      !old.remember && now.remember === true && "its approval may now be remembered",
      !old.requiredOnPage && now.requiredOnPage && "it is now required on the page",
      old.showResult && !now.showResult && "its result is no longer shown to the page",
      isOnPage && old.effect !== "read-only" && !old.idempotent && now.idempotent && "a call to it may now run twice",
      !old.background && now.background === true && "it now runs in the background, so a turn ends without its result",
      old.deferred !== now.deferred && `its result ${now.deferred ? "now" : "no longer"} comes with SettleCall`,
      (isOnPage || old.deferred === true) &&
        now.timeoutMs < old.timeoutMs &&
        `its timeout fell from ${old.timeoutMs} to ${now.timeoutMs} ms`,
      ...payloadChanges("input", old.input, now.input),
      ...payloadChanges("output", old.output, now.output, {
        isWritten: old.mode !== "backend" || old.deferred === true,
      }),
    ];
  },
});

const widgets = defineKind({
  label: "Widget",
  keep: ({ backendOnly = false, props, actions = {} }: WidgetSchema) => ({
    backendOnly,
    props: payloadOf(props, { isRead: true }),
    actions: Object.entries(actions).map(([name, schema]) => ({ name, ...payloadOf(schema as Schema) })),
  }),
  changes: (old, now) => [
    old.backendOnly && !now.backendOnly && "the model may now show it, with props of its own",
    ...payloadChanges("props", old.props, now.props),
    ...old.actions.flatMap((action) => {
      const same = now.actions.find(({ name }) => name === action.name);
      const changes = same ? payloadChanges("payload", action, same, { isWritten: true }) : ["was removed or renamed"];
      return changes.map((change) => `action "${action.name}": ${change}`);
    }),
  ],
});

const state = defineKind({
  label: "State",
  keep: ({ scope, modelWrites = false, schema }: State) => ({
    scope,
    modelWrites,
    value: payloadOf(schema, { isRead: true }),
  }),
  changes: (old, now) => [
    old.scope !== now.scope && `its scope changed from ${old.scope} to ${now.scope}`,
    !old.modelWrites && now.modelWrites && "the model may now edit it",
    ...payloadChanges("value", old.value, now.value, { isWritten: true }),
  ],
});

/** By the name of the agent's list of them. */
export const kinds = { tools, widgets, state };

export type KindName = keyof typeof kinds;
