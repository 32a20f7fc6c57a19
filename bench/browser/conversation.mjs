// What the pages are made to show: earlier messages, and then one long Markdown answer.
import { cut, deltaLength, prose } from "../prose.mjs";

export const question = "Go on.";

/** Messages that alternate as a chat's do, or in turns of one question and several answers. */
export function history(count, perTurn = 2) {
  return Array.from({ length: count }, (_, index) => {
    const isUser = index % perTurn === 0;
    const text = isUser ? prose(100, index) : `**Answer ${index}.** ${prose(500, index)}`.slice(0, 500);
    return { id: `earlier-${index}`, role: isUser ? "user" : "assistant", text: text.trim() };
  });
}

function section(number) {
  const words = (length, seed) => prose(length, number + seed).trim();
  return [
    `## Part ${number}`,
    `${words(160, 0)} **in bold** and \`in code\` ${words(60, 1)}`,
    [2, 3, 4, 5].map((seed) => `- ${words(40, seed)}`).join("\n"),
    [
      "| Item | Note | Price |",
      "| --- | --- | --- |",
      ...[6, 7, 8, 9].map((seed) => `| Item ${seed} | ${words(24, seed)} | ${number * seed} |`),
    ].join("\n"),
  ].join("\n\n");
}

const sections = Array.from({ length: 12 }, (_, index) => section(index + 1)).join("\n\n");

/** 2,000 deltas. The last paragraph makes up the length. */
export const mixedAnswer = cut(`${sections}\n\n`.padEnd(2_000 * deltaLength, prose(200)), deltaLength);

/** An answer that is one block of about `length` characters, in deltas of 100. */
export function oneBlock(kind, length) {
  const {
    opening,
    line,
    closing,
    between = "\n",
  } = {
    code: { opening: "```\n", line: (n) => `  const value${n} = compute("${prose(30, n)}", ${n});`, closing: "\n```" },
    table: {
      opening: "| Item | Note | Price |\n| --- | --- | --- |\n",
      line: (n) => `| Item ${n} | ${prose(40, n)} | ${n * 7} |`,
      closing: "",
    },
    list: { opening: "", line: (n) => `- **Item ${n}** ${prose(50, n)}`, closing: "" },
    paragraph: { opening: "", line: (n) => `**Item ${n}** ${prose(50, n)}`, closing: "", between: " " },
  }[kind];
  const lines = Array.from({ length: length / line(1_000).length }, (_, index) => line(index));
  return cut(opening + lines.join(between) + closing, 100);
}
