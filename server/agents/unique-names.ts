/** Gives each name as it is, or numbered if that is taken. */
export function createNamer(
  reserved: string[],
  numbered = (name: string, count: number) => `${name.slice(0, 56)}_${count}`,
) {
  const taken = new Set(reserved);
  let count = 1;
  return (wanted: string): string => {
    let name = wanted;
    while (taken.has(name)) name = numbered(wanted, ++count);
    taken.add(name);
    return name;
  };
}
