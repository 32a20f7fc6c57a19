import { format } from "../stats.mjs";
import { timeGenerating } from "./codegen.mjs";
import { installSize } from "./install-size.mjs";

export const setupRows = [
  {
    name: "codegen",
    title: "`buf generate` on 500 messages, which make 250 tools",
    workload: async (name) => ({ smallMs: await timeGenerating(name, 50), ms: await timeGenerating(name, 500) }),
    contenders: ["sidecall", "floor"],
    figure: "ms",
    unit: "ms",
    detail: ({ smallMs }) => `${format(smallMs)} ms on 50`,
    note: "The floor is protoc-gen-es, which a project runs on the same file for other code.",
  },
  {
    name: "install",
    title: "Installed size of the server and the client, without React and Zod",
    workload: installSize,
    isSteady: true,
    contenders: ["sidecall", "ai-sdk", "tanstack"],
    figure: "mb",
    unit: "MB",
    detail: ({ packages }) => `${packages} packages`,
  },
];
