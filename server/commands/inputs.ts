import type { SendActionRequest, SendMessageRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject } from "../../sdk/contract/schema.js";
import { Blocked } from "../access/guards.js";
import { ownedSession } from "../access/identity.js";
import { validateJson } from "../agents/validate.js";
import { removeMessage } from "../engine/replace.js";
import { submitInput } from "../engine/run.js";
import { ensureTitle } from "../engine/title.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { findItem, outlinesFrom } from "../runtime/reads.js";
import { attachmentsNamed, checkTotals } from "./attachments.js";
import { checkId, checkSize, quoted, required } from "./checks.js";
import { type Caller, type CommandRequest, type CommandScope, type Runtime, runCommand } from "./command.js";
import { checkMentions, screenMention } from "./mentions.js";
import { sessionFor } from "./session-keys.js";
import { withStatesTakenBack } from "./states.js";

// The commands that give the model something new to answer.

export async function sendMessage(runtime: Runtime, caller: Caller, request: SendMessageRequest) {
  const { requestId, clientId, attachmentIds, replacesItemId: from } = request;
  checkId("request_id", requestId);
  const state = await sessionFor(runtime, caller, request, request.sessionKey || requestId);
  required("text", request.text.trim() || attachmentIds.length);
  checkSize("text", request.text, limits.messageBytes);
  checkMetadata(request.metadataJson);
  checkMentions(request.mentions);
  const response = await runCommand(runtime, caller, state, request, async (scope) => {
    await admitInput(runtime, caller, scope, request);
    const attachments = await attachmentsNamed(runtime, state.id, attachmentIds);
    checkTotals(attachments);
    const text = await scope.screen({ kind: "message", text: request.text });
    if (!text.trim() && attachments.length === 0) throw new Blocked("Nothing in the message could be sent.");
    const mentions = await Promise.all(request.mentions.map((each) => screenMention(scope.screen, each)));
    return async (change) => {
      const found = from ? (await findItem(runtime.journal, change.state, from))?.content : undefined;
      const replaced = found?.case === "message" ? found.value : undefined;
      const metadataJson = request.metadataJson || replaced?.metadataJson;
      const content = {
        case: "message",
        value: { role: Role.USER, text, attachments, metadataJson, mentions },
      } as const;
      if (from) {
        const finished = await outlinesFrom(runtime.journal, change.state, from);
        await withStatesTakenBack(runtime, change, from, () => removeMessage(change, finished, from));
      }
      change.sentAttachmentIds = attachments.map(({ id }) => id);
      submitInput(change, { content, requestId }, clientId);
      ensureTitle(change, text.trim() || (attachments[0]?.name ?? ""), replaced && { id: from, text: replaced.text });
    };
  });
  return { ...response, sessionId: state.id };
}

function checkMetadata(json: string): void {
  checkSize("metadata_json", json, limits.metadataBytes);
  if (json && !isJsonObject(parseJson("metadata_json", json))) {
    throw new InvalidValue("metadata_json must be a JSON object");
  }
}

export async function sendAction(runtime: Runtime, caller: Caller, request: SendActionRequest) {
  const { widgetId, name, requestId, clientId } = request;
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  return runCommand(runtime, caller, state, request, async (scope) => {
    const { content: widget, child } = (await findItem(runtime.journal, state, widgetId)) ?? {};
    if (widget?.case !== "widget") throw new InvalidValue(`widget_id ${widgetId} names no widget in this session`);
    const widgetName = widget.value.name;
    const shownBy = child ? runtime.agents.get(child.agent) : scope.agent;
    const actions = shownBy?.widgets?.find((each) => each.name === widgetName)?.actions ?? {};
    if (!Object.hasOwn(actions, name)) throw new InvalidValue(`name ${quoted(name)} is not an action of ${widgetName}`);
    const given = request.payloadJson || "{}";
    const text = (await validateJson("payload_json", actions[name], given, caller.user)) || "{}";
    await admitInput(runtime, caller, scope, request);
    const payloadJson = await scope.screen({ kind: "action", name, text, isJson: true });
    const content = { case: "action", value: { widgetId, widgetName, name, payloadJson } } as const;
    return (change) => submitInput(change, { content, requestId }, clientId);
  });
}

/** The checks on any command that sets the model to work. */
export async function admitInput(runtime: Runtime, caller: Caller, scope: CommandScope, { manifest }: CommandRequest) {
  await runtime.limiter.take("messagesPerMinute", caller.user);
  const missing = manifest ? (await scope.toolbox(manifest)).missing : [];
  if (missing.length > 0) throw new InvalidValue(`manifest lacks ${missing.join(", ")}, which the agent requires`);
}
