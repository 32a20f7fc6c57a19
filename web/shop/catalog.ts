export interface Product {
  sku: string;
  name: string;
  blurb: string;
  /** In whole dollars. */
  price: number;
}

export const catalog: readonly Product[] = [
  { sku: "ridge", name: "Ridge Hiker", blurb: "Waxed leather for long hiking days", price: 189 },
  { sku: "mews", name: "Mews Chelsea", blurb: "Pull-on calfskin for the city", price: 165 },
  { sku: "marsh", name: "Marsh Wellington", blurb: "Natural rubber for rain and mud", price: 95 },
  { sku: "forge", name: "Forge Work Boot", blurb: "A capped toe and a tough welt", price: 210 },
  { sku: "dune", name: "Dune Chukka", blurb: "Soft suede for summer", price: 129 },
  { sku: "drift", name: "Drift Snow Boot", blurb: "Wool-lined for deep winter", price: 175 },
];

export function productOf(sku: string | undefined): Product | undefined {
  return catalog.find((product) => product.sku === sku);
}

/** The products that a query's words point to, or all of them if it points to none. */
export function search(query: string): readonly Product[] {
  const words = (query.toLowerCase().match(/[a-z]{3,}/g) ?? []).filter((word) => !/^(boots?|for|and|the)$/.test(word));
  const found = catalog.filter(({ name, blurb }) =>
    words.some((word) => `${name} ${blurb}`.toLowerCase().includes(word)),
  );
  return found.length > 0 ? found : catalog;
}
