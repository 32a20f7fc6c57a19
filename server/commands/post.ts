import { create } from "@bufbuild/protobuf";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { ScheduledPostSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { UpdateWidgetRequest } from "../../gen/ts/sidecall/v1/background_pb.js";
import type { PostRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { ItemSchema, Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { ownedSession } from "../access/identity.js";
import { validateJson } from "../agents/validate.js";
import type { ItemInit } from "../engine/change.js";
import { post as addPost, updateWidget as replaceProps } from "../engine/post.js";
import { schedulePost } from "../engine/schedule.js";
import { ensureTitle } from "../engine/title.js";
import { InvalidValue } from "../refusal.js";
import { loadPlainText } from "../runtime/plain-text.js";
import { findFinished } from "../runtime/reads.js";
import { checkSize, quoted, required } from "./checks.js";
import { type Caller, type CommandScope, checkTrusted, type Runtime, runCommand } from "./command.js";
import { sessionFor } from "./session-keys.js";

export async function post(runtime: Runtime, caller: Caller, request: PostRequest) {
  const { requestId, sessionKey, run } = request;
  const deliverTime = request.deliverTime ? timestampMs(request.deliverTime) : 0;
  await checkTrusted(runtime, caller, request, "post");
  const state = await sessionFor(runtime, caller, request, sessionKey || requestId);
  const response = await runCommand(runtime, caller, state, request, async (scope) => {
    const contents = await contentsOf(scope, request, caller);
    required("text, notice or widget", contents.length);
    if (deliverTime > runtime.clock.now() + limits.scheduleMs) {
      throw new InvalidValue(`deliver_time is more than ${limits.scheduleDays} days ahead`);
    }
    const items = contents.map((content) => create(ItemSchema, { content }));
    const [first] = contents;
    const text = first?.case === "message" && !state.title && first.value.text;
    const words = text ? (await loadPlainText())(text) : "";
    return (change) => {
      if (deliverTime > change.now) {
        return schedulePost(change, create(ScheduledPostSchema, { deliverTime, items, requestId, run, words }));
      }
      ensureTitle(change, words);
      addPost(change, contents, requestId, run);
    };
  });
  // From the request alone, so that a repeat is given the same id.
  const itemCount = [request.text, request.notice].filter((text) => text.trim()).length + 1;
  const widgetId = request.widget && !request.deliverTime ? response.lastItemId + itemCount : 0;
  return { ...response, sessionId: state.id, widgetId };
}

export async function updateWidget(runtime: Runtime, caller: Caller, request: UpdateWidgetRequest) {
  const { widgetId } = request;
  await checkTrusted(runtime, caller, request, "update a widget");
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  const find = async (from: typeof state) => {
    const { item, details } = (await findFinished(runtime.journal, from, widgetId)) ?? {};
    if (item?.posted && item.content.case === "widget") return { item, details, widget: item.content.value };
    throw new InvalidValue(`widget_id ${widgetId} names no posted widget in this session`);
  };
  return runCommand(runtime, caller, state, request, async (scope) => {
    const { name } = (await find(state)).widget;
    const propsJson = await propsOf(scope, caller, "props_json", { name, propsJson: request.propsJson });
    return async (change) => replaceProps(change, await find(change.state), propsJson);
  });
}

async function contentsOf(scope: CommandScope, { text, notice, widget }: PostRequest, caller: Caller) {
  const { screen } = scope;
  checkSize("text", text, limits.messageBytes);
  checkSize("notice", notice, limits.reasonBytes);
  const contents: ItemInit["content"][] = [];
  if (text.trim()) {
    contents.push({ case: "message", value: { role: Role.ASSISTANT, text: await screen({ kind: "post", text }) } });
  }
  if (notice.trim()) contents.push({ case: "notice", value: { text: await screen({ kind: "post", text: notice }) } });
  if (!widget) return contents;
  const propsJson = await propsOf(scope, caller, "widget.props_json", widget);
  return [...contents, { case: "widget" as const, value: { name: widget.name, propsJson } }];
}

async function propsOf(
  { agent, screen }: CommandScope,
  { user }: Caller,
  field: string,
  { name, propsJson }: { name: string; propsJson: string },
) {
  const schema = agent?.widgets?.find((each) => each.name === name);
  if (!schema) throw new InvalidValue(`widget.name ${quoted(name)} is not one of the agent's widgets`);
  const text = await validateJson(field, schema.props, propsJson || "{}", user);
  return screen({ kind: "post", name, text, isJson: true });
}
