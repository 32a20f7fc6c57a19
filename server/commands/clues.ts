import * as limits from "../../sdk/contract/limits.js";
import { InvalidValue } from "../refusal.js";
import type { Clue } from "../store/search.js";
import { termsOfQuery } from "../store/search-terms.js";
import { checkSize } from "./checks.js";

const maxTerms = 64;

/** A session must hold each word of the query. One with no words, such as "?!", is found nowhere. */
export function cluesOfQuery(query: string): Clue[] {
  checkSize("query", query, limits.nameBytes);
  const terms = termsOfQuery(query);
  if (terms.length > maxTerms) throw new InvalidValue(`query has more than ${maxTerms} different words`);
  if (terms.length === 0 && query.trim()) return [{ term: { text: "§", isPrefix: false } }];
  return terms.map((term) => ({ term }));
}
