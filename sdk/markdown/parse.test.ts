import { describe, expect, test } from "vitest";
import { parseMarkdown } from "./parse.js";

const depthOf = (node) =>
  typeof node === "object" ? 1 + Object.values(node).reduce((most, child) => Math.max(most, depthOf(child)), 0) : 0;

/** Every object and array in a tree. */
function parts(node, found = new Set()) {
  if (typeof node === "object") for (const child of Object.values(found.add(node) && node)) parts(child, found);
  return found;
}

test("makes plain data", () => {
  expect(parseMarkdown("## Hi *you*").blocks).toEqual([
    { tag: "h2", inlines: ["Hi ", { tag: "em", inlines: ["you"] }] },
  ]);
});

test("keeps a block's identity from the moment that the next one shows", () => {
  const text = "# Title\nIntro\n- a\n- b\n\n> quote\n```js\nx\n```\n| a |\n| - |\n| b |\n\nThe end, at last.";
  let parsed = parseMarkdown("");
  let finished = [];
  for (let end = 1; end <= text.length; end++) {
    parsed = parseMarkdown(text.slice(0, end), true, parsed);
    for (const [index, block] of finished.entries()) expect(parsed.blocks[index]).toBe(block);
    finished = parsed.blocks.slice(0, -1);
  }
  expect(finished).toHaveLength(6);
});

test.each([
  ["code block", "```\n", (n) => `line ${n}\n`],
  ["table", "| a | b |\n| - | - |\n", (n) => `| row ${n} | *x* |\n`],
  ["list", "", (n) => `- item ${n}\n`],
  ["nested list", "> 1. all\n", (n) => `>    - item ${n}\n`],
  ["document", "", (n) => `Paragraph ${n}\n\n`],
])("adds to a long %s without rebuilding its earlier rows", (_, start, row) => {
  const text = start + Array.from({ length: 3000 }, (_, n) => row(n)).join("");
  const before = parseMarkdown(text, true);
  const after = parseMarkdown(text + row(3000), true, before);
  const reused = parts(before.blocks);
  const rebuilt = [...parts(after.blocks)].filter((part) => !reused.has(part));
  expect(rebuilt.flatMap(Object.values).length).toBeLessThan(200);
  expect(JSON.stringify(after.blocks).match(/(?<= )\d+/g)).toEqual(Array.from({ length: 3001 }, (_, n) => `${n}`));
});

test("parses afresh when the text is not an extension", () => {
  const previous = parseMarkdown("```\nold\n", true);
  for (const text of ["new *text*\n", "``", ""]) {
    expect(parseMarkdown(text, false, previous).blocks).toEqual(parseMarkdown(text).blocks);
  }
});

test("resumes from one result any number of times, as a repeated or abandoned render does", () => {
  const previous = parseMarkdown("- a\n- b\n", true);
  const before = structuredClone(previous);
  for (const more of ["- c\n", "- c\n", "\n  d\n\n# e\n"]) {
    const text = `- a\n- b\n${more}`;
    expect(parseMarkdown(text, false, previous).blocks).toEqual(parseMarkdown(text).blocks);
  }
  expect(previous).toEqual(before);
});

describe.each([false, true])("with streaming %s", (streaming) => {
  const units = [
    "[",
    "![",
    "*",
    "*a ",
    "_a",
    ">",
    "> ",
    "- ",
    "`",
    "`a",
    "\\``",
    "[a](",
    '[a](b "',
    "<a",
    "|",
    " ",
    "&",
  ];

  test.each(units)("50,000 characters of %j make a shallow tree", (unit) => {
    const text = `${unit.repeat(50_000 / unit.length)}x`;
    expect(depthOf(parseMarkdown(text, streaming).blocks)).toBeLessThan(100);
  });

  test.each([
    ["emphasis", `${"*a **b ".repeat(1000)}core${" b** a*".repeat(1000)}`],
    ["images", `${"![a".repeat(1000)}core${"](b)".repeat(1000)}`],
    ["quotes", `${"> ".repeat(1000)}core`],
    ["lists", `${Array.from({ length: 1000 }, (_, n) => `${"  ".repeat(n)}- a`).join("\n")} core`],
  ])("1,000 levels of %s make a shallow tree that keeps the text", (_, text) => {
    const { blocks } = parseMarkdown(text, streaming);
    expect(depthOf(blocks)).toBeLessThan(100);
    expect(JSON.stringify(blocks)).toContain("core");
  });
});
