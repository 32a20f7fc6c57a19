/** What the scripted model understands, by the page that offers it. */
export const phrases = {
  tickets: [
    "Draft a reply to ticket 101",
    "Tag all tickets",
    "Export the tickets",
    "Ask billing about ticket 103",
    "Remind me to call the depot in 10 seconds",
    "Show me where to change the digest",
    "Get me a team lead",
  ],
  ticket: [
    "Draft a reply",
    "Make it warmer",
    "Refund this order",
    "Tag this as urgent",
    "Trace the parcel",
    "Ask billing about this",
  ],
  settings: ["Set me as away", "Set the digest to weekly", "Remember to sign my replies as The Workshop"],
};
