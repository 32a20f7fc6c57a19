const capitals = new Set(["id", "url", "sku"]);

/** Words for a tool or a field that has no title: "cart.add" gives "Cart add", and "ticketId" gives "Ticket ID". */
export function wordsFromName(name: string): string {
  if (!/^[a-zA-Z][\w.-]*$/.test(name)) return name;
  const lastDot = name.lastIndexOf(".");
  const own = wordsIn(name.slice(lastDot + 1));
  // "OrderService.CancelOrder" says it all in its last part.
  const prefix = wordsIn(name.slice(0, lastDot + 1).replace(/(Service|Tools)\.$/, ""));
  const text = [...prefix.filter((word) => !own.includes(word)), ...own].join(" ");
  return text.charAt(0).toUpperCase() + text.slice(1) || name;
}

function wordsIn(name: string): string[] {
  const words = name.match(/[A-Z]{2,}\d*(?![a-z])|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+/g) ?? [];
  return words.map((word) =>
    capitals.has(word.toLowerCase()) || /^[A-Z]{2}/.test(word) ? word.toUpperCase() : word.toLowerCase(),
  );
}
