import { type ReactNode, useEffect, useState } from "react";
import { Button } from "./button.js";
import { useStrings } from "./provider.js";

const tickMs = 2_000;

export function CopyButton({ text, label }: { text: string; label?: string }): ReactNode {
  const strings = useStrings();
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(setCopied, tickMs, false);
    return () => clearTimeout(timer);
  }, [isCopied]);
  return (
    <Button
      icon={isCopied ? "check" : "copy"}
      label={isCopied ? strings.copied : (label ?? strings.copy)}
      onClick={() => copy(text).then(setCopied)}
    />
  );
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page on plain HTTP has no clipboard object, and a frame may be refused it.
    const onCopy = (event: ClipboardEvent): void => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    // On its way down, since the chat keeps this event from the page.
    document.addEventListener("copy", onCopy, true);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", onCopy, true);
    return isCopied;
  }
}
