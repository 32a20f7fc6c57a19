import { type ReactNode, useEffect, useRef, useState } from "react";
import * as limits from "../contract/limits.js";
import { Icon } from "./icon.js";
import { useStrings } from "./provider.js";
import { KeyedRoot, useKeys } from "./root.js";

/** Long enough that a word costs one request, and not one for each letter. */
const pauseMs = 200;

/** Searches as the person types. Escape clears it, and only then closes what it is in. */
export function SearchBox({ onSearch }: { onSearch(query: string): void }): ReactNode {
  const strings = useStrings();
  const [text, setText] = useState("");
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const timer = setTimeout(onSearch, text ? pauseMs : 0, text.trim());
    return () => clearTimeout(timer);
  }, [text, onSearch]);
  useKeys(field, (event) => {
    if (event.key !== "Escape" || !text) return;
    event.preventDefault();
    setText("");
  });
  return (
    <KeyedRoot className="sc-search">
      <Icon name="search" />
      <input
        ref={field}
        type="search"
        className="sc-control"
        aria-label={strings.searchThreads}
        placeholder={strings.searchThreads}
        maxLength={limits.nameBytes / 4}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
    </KeyedRoot>
  );
}
