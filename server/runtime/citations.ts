import { create } from "@bufbuild/protobuf";
import { CitationSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type GivenCitation, passagesIn } from "../models/citations.js";
import type { FinishPart } from "../models/language-model.js";
import { type Output, resultOf } from "./output.js";
import type { Block } from "./recorder.js";
import type { Sources } from "./sources.js";

const mostInBlock = 200;
/** OpenAI writes a citation into the text as well, as "([site](url))". */
const linkInBrackets = /^\s*\((?:\[[^\]]*\]\(\S+\)(?:, )?)+\)$/;

/** Puts the citations that a finished block of text has gathered into its message, and adds their sources. */
export function storeCitations(output: Output, sources: Sources, block: Block): void {
  const { added, citations } = block;
  if (!added || citations.length === 0) return;
  const characters = [...block.text];
  const placeOf = (offset: unknown) =>
    Number.isInteger(offset) ? Math.max(0, Math.min(offset as number, characters.length)) : characters.length;
  const places = citations
    .splice(0)
    .slice(0, mostInBlock)
    .flatMap((given) => {
      const source = sources(given.source)?.added;
      const [from, end] = [placeOf(given.start), placeOf(given.end)];
      const start = linkInBrackets.test(characters.slice(from, end).join("")) ? from : end;
      return source ? [{ source, start, end }] : [];
    });
  if (places.length === 0) return;
  output.write((change) => {
    const item = change.item(resultOf(added));
    if (item.content.case !== "message") return;
    const fresh = places.map(({ source, start, end }) =>
      create(CitationSchema, { sourceId: resultOf(source), start, end }),
    );
    const distinct = new Map(
      [...item.content.value.citations, ...fresh].map((each) => [`${each.end} ${each.sourceId}`, each]),
    );
    const value = { ...item.content.value, citations: [...distinct.values()].sort((a, b) => a.start - b.start) };
    change.put({ ...item, content: { case: "message", value } });
  });
}

/** The citations of this text that a provider gave at the end of its answer. */
export function citationsAtFinish(finish: FinishPart, text: string): GivenCitation[] {
  let searched = 0;
  return passagesIn(finish)
    .slice(0, mostInBlock)
    .flatMap(({ passage, sources }) => {
      const at = passage ? text.indexOf(passage, searched) : -1;
      if (at < 0) return [];
      searched = at + 1;
      const end = [...text.slice(0, at + passage.length)].length;
      return sources.map((source) => ({ source, end }));
    });
}
