import { printable } from "../../sdk/printable.js";
import type { Line } from "./transcript.js";

export interface DiffLine extends Line {
  /** "-" for a line of the recording alone, and "+" for one of the replay alone. */
  sign: " " | "-" | "+";
}

const unchangedLength = 100;

/** The smallest diff. Calls weigh more than all else, so that moved text never makes equal calls look different. */
export function diffLines(before: readonly Line[], after: readonly Line[]): DiffLine[] {
  const callWeight = before.length + 1;
  const width = after.length + 1;
  // At row i and column j: the weight of what before[i..] and after[j..] have in common.
  const common = new Float64Array((before.length + 1) * width);
  const at = (i: number, j: number): number => common[i * width + j] ?? 0;
  const isSame = (i: number, j: number): boolean => before[i]?.text === after[j]?.text;
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const weight = before[i]?.kind === "call" ? callWeight : 1;
      common[i * width + j] = isSame(i, j) ? at(i + 1, j + 1) + weight : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const diff: DiffLine[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    const [old, now] = [before[i], after[j]];
    const sign = isSame(i, j) ? " " : old && (!now || at(i + 1, j) >= at(i, j + 1)) ? "-" : "+";
    diff.push({ ...((sign === "-" ? old : now) as Line), sign });
    if (sign !== "+") i++;
    if (sign !== "-") j++;
  }
  return diff;
}

export function formatLine({ sign, text, aside }: DiffLine): string {
  const whole = aside ? `${text} ${aside}` : text;
  const isLong = sign === " " && whole.length > unchangedLength;
  const shown = isLong ? `${whole.slice(0, unchangedLength).toWellFormed().replace(/\s+/g, " ")}…` : whole;
  return `${sign} ${printable(shown).replaceAll("\n", `\n${sign}   `)}`;
}
