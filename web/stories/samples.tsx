// What an app would bring: two widgets and a question.
import type { ReactNode } from "react";
import { defineWidgetSchema } from "sidecall";
import { defineWidget, type HumanToolProps, useHumanTool, type WidgetProps } from "sidecall/react";

const receipt = defineWidgetSchema<{ title: string; lines: { name: string; price: number }[] }>({
  name: "Receipt",
  description: "Lists an order.",
  props: { type: "object" },
});

const cardStyle = { padding: "8px 12px", border: "1px solid #8885", borderRadius: 12 };

function Receipt({ props, status }: WidgetProps<typeof receipt>): ReactNode {
  const { title, lines = [] } = props;
  return (
    <div style={cardStyle} aria-busy={status === "streaming"}>
      <b>{title}</b>
      {lines.map(({ name, price }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines only grow, and a name may be half written
        <div key={index} style={{ display: "flex", justifyContent: "space-between" }}>
          <span>{name}</span>
          <span>{price === undefined ? "…" : `€${price}`}</span>
        </div>
      ))}
    </div>
  );
}

function Chart(): ReactNode {
  throw new Error("A deliberate error in a widget.");
}

export const widgets = [defineWidget(receipt, Receipt), defineWidget({ ...receipt, name: "Chart" }, Chart)];

/** Gives nothing once it is settled, which brings back the default card. */
function SizeQuestion({ input, status, respond, reject }: HumanToolProps<{ sizes: number[] }>): ReactNode {
  return (
    status === "requested" && (
      <div style={{ ...cardStyle, display: "flex", alignItems: "center", gap: 8 }}>
        <b style={{ flex: 1 }}>Which size?</b>
        {input.sizes.map((size) => (
          <button key={size} type="button" onClick={() => respond({ size })}>
            {size}
          </button>
        ))}
        <button type="button" onClick={() => reject()}>
          Skip
        </button>
      </div>
    )
  );
}

export function AskForSize(): ReactNode {
  useHumanTool<{ sizes: number[] }>({ name: "size.ask", description: "Asks for a shoe size." }, SizeQuestion);
  return null;
}
