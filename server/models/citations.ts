// Where each provider's package says that an answer cites a source.
import type { ContentPart, FinishPart, GivenSource } from "./language-model.js";

/** Offsets are in code points. With no `end`, it is about the whole of its block of text. */
export interface GivenCitation {
  source: GivenSource;
  start?: number;
  end?: number;
}

interface OpenAIAnnotation extends GivenSource {
  type: string;
  filename?: string;
  index?: number;
  start_index?: number;
  end_index?: number;
}

interface GeminiGrounding {
  groundingChunks?: Record<string, { uri?: string; sourceUri?: string; title?: string } | null>[];
  groundingSupports?: { segment?: { text?: string }; groundingChunkIndices?: number[] }[];
}

/** What this part says about the block of text that is open, or that has just ended. */
export function citationsIn(part: ContentPart): GivenCitation[] {
  const metadata = Object.assign({}, ...Object.values(part.providerMetadata ?? {}));
  if (part.type === "source") {
    // Anthropic's, inside the block that cites it; and OpenRouter's, which gives 0 when it has no place.
    if (typeof metadata.citedText === "string") return [{ source: part }];
    return metadata.endIndex > 0 ? [{ source: part, start: metadata.startIndex, end: metadata.endIndex }] : [];
  }
  if (part.type !== "text-end") return [];
  if (!Array.isArray(metadata.annotations)) {
    return (part.citations ?? []).map(({ source, startIndex, endIndex }) => ({
      source,
      start: startIndex,
      end: endIndex,
    }));
  }
  return (metadata.annotations as OpenAIAnnotation[])
    .filter(({ type }) => type !== "file_path")
    .map(({ url, title, filename, index, start_index: start, end_index: end = index }) => ({
      source: { url, title: title ?? filename },
      start,
      end,
    }));
}

/** Gemini says only at the end of its answer which passages, in order, rest on which sources. */
export function passagesIn({ providerMetadata = {} }: FinishPart): { passage: string; sources: GivenSource[] }[] {
  const grounding: GeminiGrounding = Object.assign({}, ...Object.values(providerMetadata)).groundingMetadata ?? {};
  return (grounding.groundingSupports ?? []).map(({ segment, groundingChunkIndices }) => ({
    passage: segment?.text ?? "",
    sources: (groundingChunkIndices ?? []).map((index) => {
      const chunk = Object.values(grounding.groundingChunks?.[index] ?? {}).find(Boolean);
      return { url: chunk?.sourceUri ?? chunk?.uri, title: chunk?.title };
    }),
  }));
}
