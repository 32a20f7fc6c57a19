import { safeIdentifier } from "@bufbuild/protoplugin";
import { lowerFirst } from "../protobuf/contracts.js";

export interface Namer {
  /** "cart.add" is `cartAdd`. */
  value(contractName: string): string;
  type(wanted: string): string;
}

/** Gives out identifiers for one generated module, each only once. */
export function createNamer(reserved: readonly string[]): Namer {
  const taken = new Set(reserved);
  function unique(wanted: string): string {
    let identifier = safeIdentifier(wanted);
    while (taken.has(identifier)) identifier += "$";
    taken.add(identifier);
    return identifier;
  }
  return {
    value: (name) => unique(lowerFirst(name.replace(/[._-]+(.?)/g, (_, next: string) => next.toUpperCase()))),
    type: unique,
  };
}
