import { Stage, type Story } from "./stage.js";

export default { title: "Markdown", component: Stage };

function answer(text: string, more?: object): Story {
  return {
    args: { item: { type: "message", id: 2, turnId: 1, role: "assistant", status: "complete", text, ...more } },
  };
}

const source = { type: "source", id: 1, number: 1, url: "https://example.com/care", title: "Care guide" };

export const Citation = answer("Wax them twice a year.[^1.1]", { sources: new Map([["1.1", source]]) });
export const Footnote = answer("They dry in a day.[^rain]\n\n[^rain]: Or two, after rain.");
export const Maths = answer("The area is:\n\n$$\n\\frac{1}{2}\n$$");
export const Code = answer('```ts\n// Both boots.\nawait wax("left", "right");\n```');
export const RightToLeft = answer("Gore-Tex قماش يمنع دخول الماء.");
