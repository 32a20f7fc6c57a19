import type { ReactNode } from "react";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";

/** What a person did in a widget. "addToCart" and "add_to_cart" both read as "add to cart". */
export function Action({ item }: { item: { name: string } }): ReactNode {
  const words = item.name.replace(/([a-z])(?=[A-Z])|[._-]/g, "$1 ").toLowerCase();
  return <div className="sc-action">{fill(useStrings().action, `“${words}”`)}</div>;
}
