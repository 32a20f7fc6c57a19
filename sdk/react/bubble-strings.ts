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
  es: {
    dir: undefined,
    title: "Asistente",
    open: "Abrir {}",
    unreadCount: "Conversaciones sin leer: {}",
    unloaded: "No se pudo cargar el chat. Inténtalo de nuevo o recarga la página.",
    retry: "Reintentar",
    dismiss: "Descartar",
  },
  fr: {
    dir: undefined,
    title: "Assistant",
    open: "Ouvrir {}",
    unreadCount: "Conversations non lues\u00a0: {}",
    unloaded: "Le chat n’a pas pu être chargé. Réessayez ou rechargez la page.",
    retry: "Réessayer",
    dismiss: "Ignorer",
  },
  de: {
    dir: undefined,
    title: "Assistent",
    open: "{} öffnen",
    unreadCount: "Ungelesene Unterhaltungen: {}",
    unloaded: "Der Chat konnte nicht geladen werden. Versuchen Sie es erneut oder laden Sie die Seite neu.",
    retry: "Erneut versuchen",
    dismiss: "Ausblenden",
  },
  pt: {
    dir: undefined,
    title: "Assistente",
    open: "Abrir {}",
    unreadCount: "Conversas não lidas: {}",
    unloaded: "Não foi possível carregar o chat. Tente de novo ou recarregue a página.",
    retry: "Tentar de novo",
    dismiss: "Dispensar",
  },
  ja: {
    dir: undefined,
    title: "アシスタント",
    open: "{}を開く",
    unreadCount: "未読の会話：{}件",
    unloaded: "チャットを読み込めませんでした。もう一度試すか、ページを再読み込みしてください。",
    retry: "再試行",
    dismiss: "閉じる",
  },
  zh: {
    dir: undefined,
    title: "助手",
    open: "打开{}",
    unreadCount: "未读对话：{}",
    unloaded: "无法加载聊天。请重试或刷新页面。",
    retry: "重试",
    dismiss: "忽略",
  },
  ar: {
    dir: "rtl",
    title: "المساعد",
    open: "فتح {}",
    unreadCount: "المحادثات غير المقروءة: {}",
    unloaded: "تعذّر تحميل الدردشة. حاول مرة أخرى أو أعد تحميل الصفحة.",
    retry: "إعادة المحاولة",
    dismiss: "تجاهل",
  },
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
