// What a client is made to receive. `size` says how much of the value has arrived.
import { cut, deltaLength, prose } from "../prose.mjs";

export function textScenario(earlierMessages) {
  const value = prose(2_000 * deltaLength);
  const history = Array.from({ length: earlierMessages }, (_, index) => ({
    id: `earlier-${index}`,
    role: index % 2 === 0 ? "user" : "assistant",
    text: prose(index % 2 === 0 ? 100 : 500, index),
  }));
  return { kind: "text", history, value, deltas: cut(value, deltaLength), size: (text) => text?.length ?? 0 };
}

export function propsScenario(bytes) {
  const rows = [];
  for (let length = 0, id = 0; length < bytes; id++) {
    rows.push({ id, name: prose(24, id), sku: `SKU-${id}`, price: (id % 400) + 0.99, inStock: id % 3 > 0 });
    length += JSON.stringify(rows.at(-1)).length + 1;
  }
  const value = { rows };
  const deltas = cut(JSON.stringify(value), 16);
  return { kind: "props", history: [], value, deltas, size: (props) => props?.rows?.length ?? 0 };
}
