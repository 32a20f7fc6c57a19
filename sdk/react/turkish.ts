import type { Strings } from "./strings.js";

// No sentence puts a suffix on "{}", since its form would depend on the name's last vowel.
export const turkish: Strings = {
  locale: "tr",
  title: "Asistan",
  open: "{} sohbetini aç",
  close: "Kapat",
  reset: "Yeni sohbet",
  conversation: "Sohbet",
  loadOlder: "Önceki mesajları göster",
  working: "Çalışıyor",
  reconnecting: "Yeniden bağlanıyor…",

  message: "Mesaj",
  placeholder: "Bir şey sorun",
  send: "Gönder",
  stop: "Durdur",
  notSent: "Gönderilmedi: {}",
  retry: "Yeniden dene",
  discard: "Sil",
  itemStatus: { queued: "Sırada", withdrawn: "Gönderilmedi", interrupted: "Durduruldu" },

  cause: {
    unreachable: "Asistana ulaşılamıyor.",
    unauthenticated: "Oturumunuz kapandı veya bu sohbet artık kullanılamıyor.",
    "rate-limited": "Çok fazla istek gönderildi. {} sonrasında yeniden deneyin.",
    reloaded: "Sayfa yeniden yüklendi.",
  },
  notice: {
    "limit-reached": "Günlük sınıra ulaşıldı. {} sonrasında yeniden deneyin.",
    "run-failed": "Asistan yanıt veremedi.",
    "answer-cut": "Yanıt yarıda kesildi.",
  },

  thinking: "Düşünüyor…",
  reasoning: "Düşünme süreci",
  action: "Seçiminiz: {}",
  errorId: "Referans: {}",
  unknownWidget: "{} bu sayfada gösterilemiyor.",
  brokenWidget: "{} gösterilemedi.",

  approve: "Onayla",
  deny: "Reddet",
  dismiss: "Kapat",
  input: "Girdi",
  result: "Sonuç",
  reason: "Neden",
  unknownTool: "{} burada kullanılamıyor",
  unanswerable: "{} burada yanıtlanamıyor",
  callStatus: {
    preparing: "{} hazırlanıyor…",
    "awaiting-approval": "{} onayınızı bekliyor",
    requested: "{} bekleniyor…",
    executing: "{} çalışıyor…",
    succeeded: "{} tamamlandı",
    failed: "{} başarısız oldu",
    denied: "{} reddedildi",
    cancelled: "{} iptal edildi",
    "timed-out": "{} zaman aşımına uğradı",
    "outcome-unknown": "{} tamamlanmamış olabilir",
  },
};
