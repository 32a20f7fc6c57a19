import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { LogRecord } from "../../gen/ts/sidecall/admin/v1/record_pb.js";
import { type Grant, GrantScope } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { SharedState } from "../../gen/ts/sidecall/v1/state_pb.js";
import { type Attachment, type Item, ItemState, Rating, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Widget } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { printable } from "../../sdk/printable.js";
import { applyPatches } from "../../sdk/timeline/patches.js";
import { applyEvents, type Timeline } from "../../sdk/timeline/reducer.js";
import { paced } from "../pace.js";
import { inputOf } from "../replay/transcript.js";
import type { Owner } from "../store/listings.js";

// A user's export as plain text. What was said is indented, and names are quoted, so neither can pass for a heading.

export function headingText({ userId, tenantId }: Owner, now: number, sessionCount: number): string {
  const whose = `the user ${quote(userId)}${tenantId && ` of ${quote(tenantId)}`}`;
  return `The conversations of ${whose}\nExported: ${timeText(now)}\nConversations: ${sessionCount}\n`;
}

export function pathOf(sessionId: string, { id, name }: Attachment): string {
  const safeName = [...name.replace(/[^\p{L}\p{M}\p{N}._-]|\.$/gu, "_")].slice(-50).join("");
  return `files/${sessionId}/${id.slice(0, 12)}-${safeName}`;
}

export async function* conversationText(sessionId: string, records: LogRecord[], files: Attachment[]) {
  let timeline: Timeline = { items: [] };
  const removed = new Set<number>();
  const facts = new Set<string>();
  let firstHiddenId = Infinity;
  for (const { events, notes, owner, manifest, recap } of records) {
    await paced(() => {
      // What an edit has replaced is still stored, and so is exported.
      for (const { kind } of events) if (kind.case === "removal") for (const id of kind.value.itemIds) removed.add(id);
      timeline = applyEvents(
        timeline,
        events.filter(({ kind }) => kind.case !== "removal"),
      );
      for (const { itemId, result } of notes) if (result) firstHiddenId = Math.min(firstHiddenId, itemId);
      if (recap?.summary) {
        const text =
          firstHiddenId < recap.endId ? "(Not shown, since it may quote the app's own data.)" : recap.summary;
        facts.add(block("A summary that was made for the assistant", text));
      }
      if (owner?.claimsJson) facts.add(block("What the app said about you", owner.claimsJson));
      if (manifest?.location) facts.add(block("A page that you were on", manifest.location));
      for (const { name, valueJson } of manifest?.context ?? [])
        facts.add(block(`What the page said about ${quote(name)}`, valueJson));
    });
  }
  const { agent, parentSessionId } = records[0]?.owner ?? {};
  yield `\n${"=".repeat(80)}\nConversation: ${timeline.title ? quote(timeline.title) : "(no title)"}\nId: ${sessionId}\n`;
  if (agent) yield `Assistant: ${quote(agent)}\n`;
  if (parentSessionId) yield `This is a task that the assistant of ${parentSessionId} gave in your name.\n`;
  // A subagent's work is in its own conversation.
  for (const item of timeline.items.filter(({ child }) => !child)) {
    // A queued message is added again when its turn comes, and the draft of a step is written again.
    const isRemoved = removed.has(item.id);
    if (isRemoved && (item.state === ItemState.QUEUED || item.state === ItemState.STREAMING)) continue;
    yield await paced(() => itemText(sessionId, item, isRemoved));
  }
  for (const file of files) yield block(`A file that you uploaded, ${quote(file.name)}`, pathOf(sessionId, file));
  for (const state of timeline.states ?? [])
    if (state.valueJson) yield stateText("What you and the assistant wrote in", state);
  yield* facts;
}

export function stateText(heading: string, { name, valueJson, replacedJson }: SharedState): string {
  return block(
    `${heading} ${quote(name)}`,
    replacedJson ? `${valueJson}\nReplaced from another tab: ${replacedJson}` : valueJson,
  );
}

export function grantText({ agent, tool, covers, scope, createTime }: Grant): string {
  const where = scope === GrantScope.USER ? `in all conversations with ${quote(agent)}` : "in this conversation";
  const time = timeText(createTime ? timestampMs(createTime) : 0);
  return block(
    `[${time}] You allowed the tool ${quote(tool)} without asking, ${where}`,
    covers && `Only for: ${covers}`,
  );
}

function itemText(sessionId: string, item: Item, isRemoved: boolean): string {
  const { createTime, feedback, state } = item;
  const [who, ...lines] = contentLines(sessionId, item);
  const notes = [
    ...(state === ItemState.COMPLETE ? [] : [ItemState[state]?.toLowerCase()]),
    ...(isRemoved ? ["later replaced or removed"] : []),
  ];
  const heading = `[${timeText(createTime ? timestampMs(createTime) : 0)}] ${who}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}`;
  const rating =
    feedback && block(`You rated this ${feedback.rating === Rating.UP ? "good" : "bad"}`, feedback.comment);
  return block(heading, lines.filter(Boolean).join("\n")) + (rating ?? "");
}

/** A heading, and then the lines beneath it. */
function contentLines(sessionId: string, { content }: Item): [string, ...string[]] {
  switch (content.case) {
    case "message": {
      const { role, text, attachments, operatorName, mentions } = content.value;
      const chosen = mentions.map((each) =>
        `Mentioned: ${each.text} (${each.type} ${each.id}) ${each.dataJson}`.trim(),
      );
      const files = attachments.map((file) => `Attached: ${pathOf(sessionId, file)}`);
      if (operatorName) return [`The operator ${quote(operatorName)}`, text];
      return [role === Role.USER ? "You" : "Assistant", text, ...chosen, ...files];
    }
    case "reasoning":
      return ["The assistant's reasoning", content.value.text];
    case "toolCall": {
      const { name, state, form, inputJson, result, reason, approval } = content.value;
      const heading = `The tool ${quote(name)}, ${ToolCallState[state]?.toLowerCase().replaceAll("_", " ")}`;
      const asked = form ? `Question: ${form.message} ${form.url}`.trim() : `Input: ${inputJson}`;
      const proposed = approval?.proposedInputJson ? `Before it was edited: ${approval.proposedInputJson}` : "";
      return [
        heading,
        asked,
        proposed,
        result?.value.case ? `Result: ${result.value.value}` : "",
        reason && `Reason: ${reason}`,
      ];
    }
    case "widget":
      return [`The assistant showed ${quote(content.value.name)}`, propsText(content.value)];
    case "action":
      return [
        `You chose ${quote(content.value.name)} in ${quote(content.value.widgetName)}`,
        content.value.payloadJson,
      ];
    case "notice":
      return ["Notice", content.value.text];
    case "source":
      return ["Source", content.value.title, content.value.url];
    case undefined:
      return ["Something that this version cannot show"];
  }
}

function propsText({ propsJson, patches }: Widget): string {
  return patches.length > 0 ? JSON.stringify(applyPatches(inputOf(propsJson), patches)) : propsJson;
}

function block(heading: string, body: string): string {
  const lines = printable(body.replaceAll("\r\n", "\n")).replace(/^(?=.)/gm, "    ");
  return body ? `\n${heading}:\n${lines}\n` : `\n${heading}\n`;
}

function quote(name: string): string {
  return printable(JSON.stringify(name));
}

function timeText(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}
