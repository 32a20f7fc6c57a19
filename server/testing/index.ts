export type { Script, ScriptedModelOptions, ScriptedPart, ScriptedReply, ScriptedTurn } from "./scripted-model.js";
export { scriptedModel } from "./scripted-model.js";
