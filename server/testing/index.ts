export type { Replay, ReplayOptions } from "../replay/replay.js";
export { replay } from "../replay/replay.js";
export type { Script, ScriptedModelOptions, ScriptedPart, ScriptedReply, ScriptedTurn } from "./scripted-model.js";
export { scriptedModel } from "./scripted-model.js";
export type { TestChat, TestChatOptions } from "./test-chat.js";
export { createTestChat } from "./test-chat.js";
