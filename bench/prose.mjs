const sentence = "Each answer is made of plain words, cut into pieces of the same size as a model would send them. ";

export const deltaLength = 4;

/** Text of a given length, which starts at a different place for each seed. */
export function prose(length, seed = 0) {
  const start = seed % sentence.length;
  return sentence.repeat(Math.ceil(length / sentence.length) + 1).slice(start, start + length);
}

export function cut(text, size) {
  return Array.from({ length: Math.ceil(text.length / size) }, (_, index) =>
    text.slice(index * size, (index + 1) * size),
  );
}
