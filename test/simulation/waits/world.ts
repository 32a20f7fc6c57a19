import type { Control } from "../../../gen/ts/sidecall/log/v1/log_pb.js";
import type { ToolCall } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { callsOf } from "../../../sdk/timeline/calls.js";
import type { Timeline } from "../../../sdk/timeline/reducer.js";
import type { Cluster } from "../world.js";
import type { Call, Move } from "./script.js";

/** One session as the database took it, entry by entry. */
export interface Log {
  id: string;
  timeline: Timeline;
  control?: Control;
  /** For a subagent's session. */
  parent?: { sessionId: string; callId: string };
  isDeleted?: boolean;
  /** How many steps have ended, or been stopped amid a call. One that is repeated does not count twice. */
  steps: number;
  /** Each call as it last stood, even if an edit has removed it, by its id. */
  calls: Map<string, ToolCall>;
  /** How often the end of each call, and each scheduled post, has been delivered. */
  deliveries: Map<string, number>;
  /** The calls that were open at a Stop, and those that were open at anything else that may silence them. */
  stopped: Set<string>;
  disturbed: Set<string>;
  /** The runs in a row that the end of a call has begun. */
  unpromptedRuns: number;
  /** Whether the user has written during this handoff, and no operator since. */
  awaitsReply?: boolean;
}

export interface World extends Cluster {
  logs: Map<string, Log>;
  /** The calls of each step with which a model answers a message, by its text. */
  plans: Map<string, Call[][]>;
  /** How many times each thing that a model meant to do has been done. */
  effects: Map<string, number>;
  /** What the person has agreed to. */
  consents: Set<string>;
  /** The result of each settlement that was acknowledged, by call id. */
  settlements: Map<string, string>;
  /** By their text. */
  posts: Map<string, { sessionId: string; dueTime: number; isAcknowledged?: boolean }>;
  /** The session that each of the user's two conversations has now, and the calls that their page has seen. */
  conversations: { key: string }[];
  seenByPage: Set<string>;
  /** By session and operator. */
  holdIds: Map<string, string>;
  requestCount: number;
  crashOnCommit?: Extract<Move, { do: "crashOnCommit" }>["that"];
}

export const liveLogs = (world: World): Log[] => [...world.logs.values()].filter((log) => !log.isDeleted);

export const callsIn = ({ timeline }: Log): ToolCall[] => callsOf(timeline.items);

/** What the model meant by a call. Undefined for a tool's question, and for input that is not whole. */
export function intentOf({ inputJson }: ToolCall): string | undefined {
  return /"(?:intent|message|text)":"([^"]+)"/.exec(inputJson)?.[1];
}
