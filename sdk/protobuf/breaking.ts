import type { DescFile, DescMessage, DescMethod } from "@bufbuild/protobuf";
import { FeatureSet_FieldPresence } from "@bufbuild/protobuf/wkt";
import { approvalOf } from "../contract/check.js";
import type { ToolEffect } from "../contract/tool.js";
import { actionsOf, annotatedIn, toolFromMethod, widgetFromMessage } from "./contracts.js";
import { reachableFrom } from "./descriptors.js";
import { choicesOf, requiredFields } from "./rules.js";

const strength: Record<ToolEffect, number> = { "read-only": 0, mutating: 1, sensitive: 2 };

/** A tool, widget or action. Clients know it by `name`; `id` follows it through a change of name. */
interface Element<Desc> {
  name: string;
  id: string;
  desc: Desc;
}

export function contractsIn(files: readonly DescFile[]) {
  const annotated = files.map(annotatedIn);
  return {
    tools: annotated
      .flatMap(({ methods }) => methods)
      .map((desc) => ({ name: toolFromMethod(desc).name, id: `${desc.parent.typeName}.${desc.name}`, desc })),
    widgets: annotated
      .flatMap(({ widgets }) => widgets)
      .map((desc) => ({ name: widgetFromMessage(desc).name, id: desc.typeName, desc })),
  };
}

type Contracts = ReturnType<typeof contractsIn>;

/** The changes to tools and widgets that would break a deployed client or weaken consent, and that buf cannot see. */
export function breakingChanges(before: Contracts, after: Contracts): string[] {
  return [
    ...compare("Tool", before.tools, after.tools, toolChanges),
    ...compare("Widget", before.widgets, after.widgets, widgetChanges),
  ];
}

function compare<Desc>(
  kind: string,
  before: Element<Desc>[],
  after: Element<Desc>[],
  changes: (old: Desc, now: Desc) => string[],
): string[] {
  return before.flatMap(({ name, id, desc }) => {
    const same = after.find((each) => each.id === id);
    const now = same?.name === name ? same : after.find((each) => each.name === name);
    const gone = same ? `was renamed to "${same.name}"` : "was removed";
    return (now ? changes(desc, now.desc) : [gone]).map((change) => `${kind} "${name}": ${change}`);
  });
}

function toolChanges(oldMethod: DescMethod, method: DescMethod): string[] {
  const [old, now] = [toolFromMethod(oldMethod), toolFromMethod(method)];
  const isWeaker = strength[now.effect] < strength[old.effect];
  return [
    old.mode !== now.mode && `its mode changed from ${old.mode} to ${now.mode}`,
    isWeaker && `its effect was weakened from ${old.effect} to ${now.effect}`,
    !isWeaker && old.mode === now.mode && approvalOf(old) && !approvalOf(now) && "it no longer asks for approval",
    !old.requiredOnPage && now.requiredOnPage && "it is now required on the page",
    ...messageChanges("input", oldMethod.input, method.input, old.mode !== "backend"),
    ...messageChanges("output", oldMethod.output, method.output),
  ].filter((change) => typeof change === "string");
}

function widgetChanges(old: DescMessage, now: DescMessage): string[] {
  const actions = (widget: DescMessage): Element<DescMessage>[] =>
    actionsOf(widget).map(({ name, payload }) => ({ name, id: payload.typeName, desc: payload }));
  return [
    ...messageChanges("props", old, now, true),
    ...compare("action", actions(old), actions(now), (before, after) => messageChanges("payload", before, after)),
  ];
}

/** `isRead` is for what the page is handed, whose types promise it every required field. */
function messageChanges(role: string, old: DescMessage, now: DescMessage, isRead = false): string[] {
  if (old.typeName !== now.typeName) return [`its ${role} changed from ${old.typeName} to ${now.typeName}`];
  const olds = new Map(reachableFrom([old]).map((message) => [message.typeName, message]));
  return reachableFrom([now]).flatMap((message) => {
    const before = olds.get(message.typeName);
    // A message that is new is reached only through a new field, and so binds only those who set that.
    if (!before) return [];
    const [was, is] = [requirementsOf(before), requirementsOf(message)];
    const added = is.filter((names) => !was.some((old) => old.every((name) => names.includes(name))));
    const dropped = requiredFields(before).filter(
      ({ name, presence }) =>
        isRead && presence !== FeatureSet_FieldPresence.IMPLICIT && !is.some((names) => `${names}` === name),
    );
    const full = (name: string): string => `${message.typeName}.${name}`;
    return [
      ...added.map((names) => `its ${role} now requires ${names.map(full).join(" or ")}`),
      ...dropped.map(({ name }) => `its ${role} may now lack ${full(name)}`),
    ];
  });
}

/** Each is a list of fields, of which one must be set. */
function requirementsOf(message: DescMessage): string[][] {
  const choices = choicesOf(message).filter(({ required }) => required);
  return [
    ...requiredFields(message).map(({ name }) => [name]),
    ...choices.map(({ fields }) => fields.map(({ name }) => name)),
  ];
}
