import { expect, onTestFinished, test, vi } from "vitest";
import { mathsFromTex } from "./maths.js";

function isDrawn(tex: string): boolean {
  const node = () => ({ style: {}, setAttribute() {}, appendChild() {} });
  vi.stubGlobal("document", {
    createElementNS: node,
    createElement: node,
    createTextNode: node,
    createDocumentFragment: node,
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  return mathsFromTex(tex, true) !== undefined;
}

const within = (name, body) => `\\begin{${name}}${body}\\end{${name}}`;

test.each([
  ["a matrix of 20 by 20", within("pmatrix", `${"1 & ".repeat(19)}1 \\\\`.repeat(20))],
  ["aligned columns", within("alignat*", "{2} a &= b & c &= d")],
  ["words like a definition's", "\\left( \\det A \\right) \\text{that} \\hat{a}"],
])("draws %s", (_, tex) => {
  expect(isDrawn(tex)).toBe(true);
});

test.each([
  ["a macro", "\\def\\a{x}\\a"],
  ["millions of columns", within("alignat", "{99999999}a")],
  ["millions of columns, by another spelling", within("align at", "{1e8}a")],
  ["millions of empty cells", within("matrix", "&".repeat(4000) + "\\\\".repeat(2500))],
  ["too long a formula", "a+".repeat(5001)],
])("leaves %s as text", (_, tex) => {
  expect(isDrawn(tex)).toBe(false);
});
