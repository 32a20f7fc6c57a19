import type { Result } from "./suite.js";
import { hasFailed, reportOf, verdictOf } from "./summary.js";

/** A test case for each session. A difference in the calls is a failure, and a session that cannot be run is an error. */
export function junitOf(results: readonly Result[], seconds: number): string {
  const errors = results.filter((result) => "error" in result).length;
  const failures = results.filter(hasFailed).length - errors;
  const counts = `tests="${results.length}" failures="${failures}" errors="${errors}" time="${seconds.toFixed(3)}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites ${counts}>
  <testsuite name="sidecall replay" ${counts} skipped="0">
${results.map(testCaseOf).join("\n")}
  </testsuite>
</testsuites>
`;
}

function testCaseOf(result: Result): string {
  const report = escaped(reportOf(result));
  const [tag, message] = "error" in result ? ["error", result.error] : ["failure", result.replay.stopped];
  const body = hasFailed(result)
    ? `<${tag} type="${verdictOf(result)}" message="${escaped(message ?? "The calls differ.")}">${report}</${tag}>`
    : `<system-out>${report}</system-out>`;
  return `    <testcase classname="replay" name="${escaped(result.name)}" time="${result.seconds.toFixed(3)}">
      ${body}
    </testcase>`;
}

/** XML has no way to write most control characters, half a surrogate pair, or U+FFFE and U+FFFF. */
function escaped(text: string): string {
  return text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "\ufffd")
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
