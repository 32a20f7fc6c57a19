import { Code } from "@connectrpc/connect";
import type { PostRequest } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { Role } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { ownedSession } from "../access/identity.js";
import { validateJson } from "../agents/validate.js";
import type { ItemInit } from "../engine/change.js";
import { post as addPost } from "../engine/post.js";
import { InvalidValue, Refusal } from "../refusal.js";
import { checkSize, quoted, required } from "./checks.js";
import { type Caller, type CommandScope, type Runtime, runCommand } from "./command.js";
import { sessionFor } from "./session-keys.js";

export async function post(runtime: Runtime, caller: Caller, request: PostRequest) {
  const { requestId, sessionId, sessionKey } = request;
  // Before any other answer, someone else's session must look like a missing one.
  if (sessionId) await ownedSession(runtime.journal, sessionId, caller.user);
  if (!caller.user.trusted) throw new Refusal("only the app's backend may post", Code.PermissionDenied);
  const state = await sessionFor(runtime, caller, request, sessionKey || requestId);
  const response = await runCommand(runtime, caller, state, request, async (scope) => {
    const contents = await contentsOf(scope, request, caller);
    required("text, notice or widget", contents.length);
    return (change) => addPost(change, contents, requestId, request.run);
  });
  return { ...response, sessionId: state.id };
}

async function contentsOf({ agent, screen }: CommandScope, { text, notice, widget }: PostRequest, { user }: Caller) {
  checkSize("text", text, limits.messageBytes);
  checkSize("notice", notice, limits.reasonBytes);
  const contents: ItemInit["content"][] = [];
  if (text.trim()) {
    contents.push({ case: "message", value: { role: Role.ASSISTANT, text: await screen({ kind: "post", text }) } });
  }
  if (notice.trim()) contents.push({ case: "notice", value: { text: await screen({ kind: "post", text: notice }) } });
  if (!widget) return contents;
  const { name } = widget;
  const schema = agent?.widgets?.find((each) => each.name === name);
  if (!schema) throw new InvalidValue(`widget.name ${quoted(name)} is not one of the agent's widgets`);
  const json = await validateJson("widget.props_json", schema.props, widget.propsJson || "{}", user);
  const propsJson = await screen({ kind: "post", name, text: json, isJson: true });
  return [...contents, { case: "widget" as const, value: { name, propsJson } }];
}
