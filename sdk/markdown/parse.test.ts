import fc from "fast-check";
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
    { tag: "h2", children: ["Hi ", { tag: "em", children: ["you"] }] },
  ]);
});

test("a block keeps its identity once it is finished", () => {
  const text = "# Title\nIntro\n- a\n- b\n\n> quote\n```js\nx\n```\n| a |\n| - |\n| b |\n\nThe end,\nat last.";
  let parsed = parseMarkdown("", true);
  for (let end = 1; end <= text.length; end++) {
    const { finished } = parsed.stream;
    parsed = parseMarkdown(text.slice(0, end), true, parsed);
    for (const [index, block] of finished.entries()) expect(parsed.blocks[index]).toBe(block);
  }
  expect(parsed.stream.finished).toHaveLength(6);
});

test("a huge block that cannot be split is parsed again only as it grows by a share", () => {
  let parsed = parseMarkdown(`> ${"word ".repeat(4000)}`, true);
  const versions = new Set();
  for (let count = 0; count < 500; count++) {
    parsed = parseMarkdown(`${parsed.text}word `, true, parsed);
    versions.add(parsed.blocks);
  }
  expect(versions.size).toBeGreaterThan(2);
  expect(versions.size).toBeLessThan(10);
});

/** A tree with no pages, and with neighbouring text joined. */
function flat(nodes) {
  return nodes.flat(2).reduce((all, node) => {
    if (typeof node !== "string")
      all.push({ ...node, streaming: undefined, children: node.children && flat(node.children) });
    else if (typeof all.at(-1) === "string") all.push(all.pop() + node);
    else if (node) all.push(node);
    return all;
  }, []);
}

test("what has streamed equals a parse of the whole, however it was split", () => {
  const line = fc.constantFrom(
    ...["", "", "text", "# a", "---", "> q", ">", "- a", "* b", "1. a", "2. b", "  - c", "   - d", "    e", "- [x] f"],
    ...[
      "```",
      "```js",
      "  ```",
      "~~~",
      "| a | b |",
      "| a | b |\n| - | - |",
      "c | d",
      "$$\na\n=\n$$",
      "\\(x\\) &amp; <b>",
    ],
    ...["  1. g", "  2. h", "  i", "\n$$\na = 1\n\nb\n$$", "\n\\begin{align}\na\n\nb\n\\end{align}"],
    ...["\n[^1]: note", "[a](/b) **c**", `${"some **bold words**, `a b` and 中文，字。 ".repeat(30)}end`],
  );
  const texts = fc.tuple(fc.array(line, { maxLength: 14, size: "max" }), fc.constantFrom("\n", "\r\n"));
  fc.assert(
    fc.property(texts, fc.array(fc.nat(), { maxLength: 30, size: "max" }), ([lines, ending], cuts) => {
      const text = `${lines.join("\n")}\n\nThe end\n\n`.replaceAll("\n", ending);
      const ends = [...cuts.map((cut) => cut % text.length).sort((a, b) => a - b), text.length];
      const streamed = ends.reduce((before, end) => parseMarkdown(text.slice(0, end), true, before), undefined);
      const whole = parseMarkdown(text);
      // Only a huge unfinished block may lag.
      if (streamed.stream.unread === 0) expect(flat(streamed.blocks)).toEqual(flat(whole.blocks));
      expect(parseMarkdown(text, false, streamed)).toEqual(whole);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("thousands of nested quotes stay text", () => {
  expect(JSON.stringify(parseMarkdown(`${">".repeat(20_000)}core`).blocks)).toContain("core");
});

test.each([
  ["code block", "```\n", (n) => `line ${n}\n`],
  ["table", "| a | b |\n| - | - |\n", (n) => `| row ${n} | *x* |\n`],
  ["list", "", (n) => `- item ${n}\n`],
  ["paragraph", "", (n) => `*word* ${n} and `],
  ["list with bullets", "", (n) => `1. item ${n}\n  - a\n`],
  ["document", "", (n) => `Paragraph ${n}\n\n`],
])("adds to a long %s without rebuilding its earlier rows", (_, start, row) => {
  const text = start + Array.from({ length: 1200 }, (_, n) => row(n)).join("");
  const before = parseMarkdown(text, true);
  const after = parseMarkdown(text + row(1200), true, before);
  const reused = parts(before.blocks);
  const rebuilt = [...parts(after.blocks)].filter((part) => !reused.has(part));
  expect(rebuilt.flatMap(Object.values).length).toBeLessThan(400);
  expect(after.stream.rest.length).toBeLessThan(700);
  expect(JSON.stringify(after.blocks).match(/(?<= )\d+/g)).toEqual(Array.from({ length: 1201 }, (_, n) => `${n}`));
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
    "$$a ",
    "$a^1 ",
    "\\(a ",
    "[^a]: ",
    "\\begin{align}\n",
  ];

  test.each(units)("10,000 characters of %j make a shallow tree", (unit) => {
    const text = `${unit.repeat(10_000 / unit.length)}x`;
    expect(depthOf(parseMarkdown(text, streaming).blocks)).toBeLessThan(200);
  });

  test.each([
    ["emphasis", `${"*a **b ".repeat(100)}core${" b** a*".repeat(100)}`],
    ["images", `${"![a".repeat(100)}core${"](b)".repeat(100)}`],
    ["quotes", `${"> ".repeat(100)}core`],
    ["lists", `${Array.from({ length: 100 }, (_, n) => `${"  ".repeat(n)}- a`).join("\n")} core`],
  ])("100 levels of %s make a shallow tree that keeps the text", (_, text) => {
    const { blocks } = parseMarkdown(text, streaming);
    expect(depthOf(blocks)).toBeLessThan(200);
    expect(JSON.stringify(blocks)).toContain("core");
  });
});
