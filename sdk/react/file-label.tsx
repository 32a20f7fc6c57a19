import { type ReactNode, useEffect, useState } from "react";
import { Icon } from "./icon.js";
import type { Strings } from "./strings.js";

/** A file's picture or icon, its name, and a line under that. */
export function FileLabel(props: { name: string; preview?: string; children: ReactNode }): ReactNode {
  const { name, preview, children } = props;
  const [isBroken, setBroken] = useState(false);
  return (
    <>
      {preview && !isBroken ? (
        <img className="sc-thumb" src={preview} alt="" onError={() => setBroken(true)} />
      ) : (
        <span className="sc-thumb">
          <Icon name="file" />
        </span>
      )}
      <span className="sc-lines">
        <span className="sc-line" dir="auto">
          {name}
        </span>
        {children}
      </span>
    </>
  );
}

export function sizeText(bytes: number, { locale }: Strings): string {
  const [value, unit] = bytes < 2 ** 20 ? [Math.ceil(bytes / 2 ** 10), "kilobyte"] : [bytes / 2 ** 20, "megabyte"];
  return value.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 1 });
}

/** An address for the blob, for as long as the component has it. */
export function useObjectUrl(blob: Blob | undefined): string | undefined {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const made = blob && URL.createObjectURL(blob);
    setUrl(made);
    return () => URL.revokeObjectURL(made ?? "");
  }, [blob]);
  return url;
}
