import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import { type Item, type LogRecord, type PendingPost, type ToolCall, ToolCallState } from "sidecall/protocol";
import { dateAndTime, wordsOf } from "./format.js";
import { Badge, Table } from "./parts.js";
import { hrefOf } from "./route.js";

/** The calls that go on apart from the model's steps: in the background, deferred, reminders and subagents. */
export function backgroundOf(items: readonly Item[]) {
  const children = new Map(items.flatMap(({ child }) => (child ? [[child.callItemId, child] as const] : [])).reverse());
  return items.flatMap(({ id, content, child: copied }) => {
    if (content.case !== "toolCall" || copied) return [];
    const [call, child] = [content.value, children.get(id)];
    return call.background || call.deferred || child ? { id, call, child } : [];
  });
}

/** The scheduled posts that these records have not delivered. */
export function pendingPostsOf(records: readonly LogRecord[]) {
  const msOf = (time: Timestamp | undefined): number => (time ? timestampMs(time) : 0);
  const delivered = msOf(records.findLast((record) => record.deliveredThrough)?.deliveredThrough);
  return records.flatMap(({ cursor, scheduledPost: post }) =>
    post && msOf(post.deliverTime) > delivered ? { cursor, post } : [],
  );
}

export function Background({
  items,
  posts,
}: {
  items: readonly Item[];
  posts: ReturnType<typeof pendingPostsOf>;
}): ReactNode {
  return (
    <div className="scrolls">
      <Table heads={["What", "Kind", "State"]} empty="No background call, reminder, scheduled post or subagent so far.">
        {[
          ...posts.map(({ cursor, post }) => <PostRow key={`post ${cursor}`} post={post} />),
          ...backgroundOf(items).map(({ id, call, child }) => (
            <tr key={id}>
              <td className="wide">
                {child ? <a href={hrefOf("session", { id: child.sessionId })}>{call.name}</a> : call.name}{" "}
                <code className="muted">{call.inputJson}</code>
                <div className="muted" dir="auto">
                  {newsOf(call)}
                </div>
              </td>
              <td>{child ? "subagent" : call.dueTime ? "reminder" : call.background ? "background" : "deferred"}</td>
              <td>
                <Badge>{stateOf(call)}</Badge>
              </td>
            </tr>
          )),
        ]}
      </Table>
    </div>
  );
}

function PostRow({ post }: { post: PendingPost }): ReactNode {
  const texts = post.items.map(({ content }) => {
    if (content.case === "widget") return `Widget ${content.value.name}`;
    return content.case === "message" || content.case === "notice" ? content.value.text : "";
  });
  return (
    <tr>
      <td className="wide">
        <div dir="auto">{texts.join(" · ")}</div>
        <div className="muted">
          Due {dateAndTime(post.deliverTime)}
          {post.run && " · The model then answers"}
        </div>
      </td>
      <td>scheduled post</td>
      <td>
        <Badge>waiting</Badge>
      </td>
    </tr>
  );
}

function stateOf({ state, dueTime }: ToolCall): string {
  if (state === ToolCallState.EXECUTING) return dueTime ? "waiting" : "running";
  return state === ToolCallState.SUCCEEDED ? "completed" : wordsOf(ToolCallState, state);
}

function newsOf({ reason, dueTime, expireTime, progress }: ToolCall): string {
  return [
    progress?.share !== undefined && `${Math.round(progress.share * 100)}%`,
    progress?.text,
    dueTime && `Due ${dateAndTime(dueTime)}`,
    expireTime && `Times out ${dateAndTime(expireTime)}`,
    reason,
  ]
    .filter(Boolean)
    .join(" · ");
}
