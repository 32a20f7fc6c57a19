import { MemoryStage } from "./memory-stage.js";

export default { title: "Memories", component: MemoryStage };

const facts = ["Wears size 42", "Prefers email to calls"];

export const List = { args: { memories: [{ name: "memory", title: "Memory", value: { facts } }] } };
