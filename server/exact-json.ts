import { compareNumber, parse } from "lossless-json";

/** A JavaScript number holds any 15 digits. */
const longNumber = /\d[\d.]{15}/;

/** As `JSON.parse`, but a number that would lose digits, such as a 64-bit id, becomes the string of its digits. */
export function parseExact(text: string, onLong?: (digits: string) => void): unknown {
  if (!longNumber.test(text)) return JSON.parse(text);
  function parseNumber(digits: string): number | string {
    if (!longNumber.test(digits) || !losesDigits(digits)) return Number(digits);
    onLong?.(digits);
    return digits;
  }
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

function losesDigits(digits: string): boolean {
  const value = Number(digits);
  if (!Number.isFinite(value) || String(value) === digits || compareNumber(digits, String(value)) === 0) return false;
  // Some languages print a double with all 17 of its digits, as in 0.10000000000000001.
  return /^-?\d+$/.test(digits) || compareNumber(digits, value.toPrecision(17)) !== 0;
}

/** The first number that has room for a 64-bit id but not for all of its digits, and so may be one that was rounded. */
export function findUnsafeInteger(value: unknown): number | undefined {
  if (typeof value === "number") return Math.abs(value) >= 2 ** 53 && Math.abs(value) < 1e21 ? value : undefined;
  for (const member of typeof value === "object" && value ? Object.values(value) : []) {
    const found = findUnsafeInteger(member);
    if (found) return found;
  }
  return undefined;
}
