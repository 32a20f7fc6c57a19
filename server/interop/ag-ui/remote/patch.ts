import jsonPatch, { type Operation } from "fast-json-patch";
import * as limits from "../../../../sdk/contract/limits.js";
import { checkPlain } from "../../../json.js";
import { fitsIn } from "../../../sizes.js";
import { malformed, tooLarge } from "./faults.js";

/** Applies a JSON Patch, in place where it can. */
export function patched(what: string, document: unknown, patch: readonly object[]): unknown {
  let value = document;
  for (const operation of patch as Operation[]) {
    try {
      value = jsonPatch.applyOperation(value, operation, true).newDocument;
    } catch (cause) {
      // Its message quotes the whole document.
      throw malformed(
        `a patch to ${what} does not apply: ${operation.op} ${operation.path} (${(cause as Error).name})`,
      );
    }
    // Each copy may double it.
    if (operation.op === "copy") checkSize(what, value);
  }
  checkSize(what, value);
  return value;
}

function checkSize(what: string, value: unknown): void {
  try {
    checkPlain(what, value);
  } catch (cause) {
    throw malformed(cause);
  }
  if (!fitsIn(2 * limits.outputBytes, value)) throw tooLarge(what, 2 * limits.outputBytes);
}
