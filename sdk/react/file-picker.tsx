import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "./button.js";
import { useChatOverlay, useStrings } from "./provider.js";

/** Adds files to the draft: by its button, by pasting, or by a drop on the panel. */
export function FilePicker(): ReactNode {
  const overlay = useChatOverlay();
  const strings = useStrings();
  const picker = useRef<HTMLInputElement>(null);
  const [isDropping, setDropping] = useState(false);

  useEffect(() => {
    const zone = picker.current?.closest(".sc-panel") ?? picker.current?.closest(".sc-composer");
    function onEvent(event: Event): void {
      const data = (event as DragEvent).dataTransfer ?? (event as ClipboardEvent).clipboardData;
      // What is copied from a spreadsheet or a document comes with a picture of itself.
      if (!data?.types.includes("Files") || (event.type === "paste" && data.types.includes("text/rtf"))) return;
      event.preventDefault();
      // The page, or a modal that the chat is in, may take files too.
      event.stopPropagation();
      setDropping(event.type === "dragover");
      if (!event.type.startsWith("drag")) overlay.addFiles(data.files);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop", "paste"]) zone?.addEventListener(type, onEvent, listening);
    return () => listening.abort();
  }, [overlay]);

  return (
    <>
      {isDropping && <div className="sc-drop">{strings.drop}</div>}
      <Button icon="attach" label={strings.attach} onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        className="sc-picker"
        type="file"
        multiple
        hidden
        onChange={({ currentTarget: input }) => {
          overlay.addFiles(input.files ?? []);
          // Otherwise the same file could not be chosen again.
          input.value = "";
        }}
      />
    </>
  );
}
