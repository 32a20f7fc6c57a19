import type { Attachment } from "./state.js";

/** Once saved, a file is opened by its name. Text that is called "page.html" must not be run as a page. */
export function safeName({ name, mediaType }: Attachment): string {
  const extension = mediaType === "text/plain" ? "txt" : mediaType.split("/")[1];
  const isHonest = name.toLowerCase().endsWith(`.${extension}`) || /\.(jpg|md|csv|json|log|bin)$/i.test(name);
  return isHonest ? name : `${name}.${extension}`;
}
