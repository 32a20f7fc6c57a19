import { toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { type ScheduledPost, ScheduledPostSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { Refusal } from "../refusal.js";
import type { Change } from "./change.js";
import { post } from "./post.js";
import { ensureTitle } from "./title.js";

// Posts that wait for their time. They are in the head and not the timeline, so nobody reads one early.

export function schedulePost(change: Change, scheduledPost: ScheduledPost): void {
  const all = [...change.state.scheduledPosts, scheduledPost];
  const bytes = all.reduce((sum, each) => sum + toBinary(ScheduledPostSchema, each).length, 0);
  if (all.length > limits.scheduledPosts || bytes > limits.scheduledBytes) {
    const most = `${limits.scheduledPosts} scheduled posts, of ${limits.scheduledBytes} bytes in all`;
    throw new Refusal(`a session holds at most ${most}`, Code.ResourceExhausted);
  }
  change.set({ scheduledPost });
}

export function deliverDuePosts(change: Change): void {
  const due = change.state.scheduledPosts.filter(({ deliverTime }) => deliverTime <= change.now);
  if (due.length === 0) return;
  change.set({ deliveredThrough: change.now });
  for (const { items, requestId, run, words } of due.sort((a, b) => a.deliverTime - b.deliverTime)) {
    const contents = items.map(({ content }) => content);
    ensureTitle(change, words);
    post(change, contents, requestId, run, 1);
  }
}
