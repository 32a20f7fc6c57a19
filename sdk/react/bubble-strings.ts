// The words that are needed before the panel has loaded. The embed leaves all others out of a page's first download.

export const englishBubble = {
  title: "Assistant",
  open: "Open {}",
  unreadCount: "Unread conversations: {}",
  unloaded: "The chat could not be loaded. Try again, or reload the page.",
  retry: "Retry",
  dismiss: "Dismiss",
};

export const turkishBubble: typeof englishBubble = {
  title: "Asistan",
  open: "{} sohbetini aç",
  unreadCount: "Okunmamış sohbetler: {}",
  unloaded: "Sohbet yüklenemedi. Yeniden deneyin veya sayfayı yenileyin.",
  retry: "Yeniden dene",
  dismiss: "Kapat",
};
