// The words that are needed before anything more has loaded, or when nothing more will. All others are left out of a
// page's first download.

const en = {
  /** "rtl" for a language that is written from right to left. By default, the page's direction. */
  dir: undefined as string | undefined,
  title: "Assistant",
  open: "Open {}",
  unreadCount: "Unread conversations: {}",
  unloaded: "The chat could not be loaded. Try again, or reload the page.",
  retry: "Retry",
  dismiss: "Dismiss",
};

export const bubbleStrings = {
  en,
  tr: {
    dir: undefined,
    title: "Asistan",
    open: "{} sohbetini aç",
    unreadCount: "Okunmamış sohbetler: {}",
    unloaded: "Sohbet yüklenemedi. Yeniden deneyin veya sayfayı yenileyin.",
    retry: "Yeniden dene",
    dismiss: "Kapat",
  },
} satisfies Record<string, typeof en>;

export type Language = keyof typeof bubbleStrings;

/** The built-in language of a tag such as "pt-BR". Undefined if there is none. */
export function languageOf(tag: string | undefined): Language | undefined {
  const language = tag?.toLowerCase().split("-")[0] ?? "";
  return Object.hasOwn(bubbleStrings, language) ? (language as Language) : undefined;
}
