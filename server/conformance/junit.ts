import type { Outcome } from "./suite.js";

/** A case that was skipped has no outcome. */
export interface Result extends Partial<Outcome> {
  title: string;
  protocol: string;
}

export const hasFailed = ({ verdict }: Result): boolean => verdict !== undefined && verdict !== "passed";

/** An adapter's stderr may hold anything, and XML has no way to write most control characters. */
function escaped(text: string): string {
  return text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd")
    .replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

function countsOf(results: Result[]): string {
  const skipped = results.filter(({ verdict }) => verdict === undefined).length;
  return `tests="${results.length}" failures="${results.filter(hasFailed).length}" errors="0" skipped="${skipped}"`;
}

function caseOf(result: Result): string {
  const { title, protocol, verdict = "", seconds = 0 } = result;
  const failure = `<failure message="${escaped(verdict.split("\n")[0] ?? "")}">${escaped(verdict)}</failure>`;
  const body = hasFailed(result) ? failure : verdict ? "" : "<skipped/>";
  const names = `classname="sidecall.conformance.${protocol}" name="${escaped(title)}"`;
  return `    <testcase ${names} time="${seconds.toFixed(3)}">${body}</testcase>`;
}

/** JUnit's XML, with a suite for each protocol. */
export function junitOf(results: Result[]): string {
  const suites = [...new Set(results.map(({ protocol }) => protocol))].flatMap((protocol) => {
    const own = results.filter((result) => result.protocol === protocol);
    return [
      `  <testsuite name="sidecall.conformance.${protocol}" ${countsOf(own)}>`,
      ...own.map(caseOf),
      "  </testsuite>",
    ];
  });
  const head = '<?xml version="1.0" encoding="UTF-8"?>';
  return [head, `<testsuites ${countsOf(results)}>`, ...suites, "</testsuites>\n"].join("\n");
}
