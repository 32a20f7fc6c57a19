/** What the scripted model understands. The page offers these too. */
export const phrases = [
  "show me boots",
  "add boots to cart",
  "what is in my cart?",
  "approve checkout",
  "show my orders",
  "cancel my order",
  "what am I looking at?",
  "how do I care for my boots?",
  "export my orders",
  "remind me to order laces in 10 seconds",
  "which size fits me?",
  "talk to a person",
];
