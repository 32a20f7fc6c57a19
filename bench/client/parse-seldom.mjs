const intervalMs = 50;

/** For peers that give streaming props only as text. An app would parse that when it draws, not at each delta. */
export function parseSeldom(parse) {
  let parsedAt = -Infinity;
  let value;
  return (text) => {
    if (text && performance.now() - parsedAt >= intervalMs) {
      value = parse(text);
      parsedAt = performance.now();
    }
    return value;
  };
}
