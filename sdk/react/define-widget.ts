import type { ComponentType } from "react";
import type { PageWidget } from "../client/tool-registry.js";
import type { DeepPartial, WidgetSchema } from "../contract/widget.js";

type ComponentProps<Props, Actions> = {
  /** Tells the assistant what the person did, which starts its next turn. */
  sendAction<Name extends keyof Actions & string>(name: Name, payload: Actions[Name]): void;
} & ({ status: "streaming"; props: DeepPartial<Props> } | { status: "complete"; props: Props });

/** What a widget's component is given, as in `WidgetProps<typeof carousel>`. */
export type WidgetProps<Schema = WidgetSchema> =
  Schema extends WidgetSchema<infer Props, infer Actions> ? ComponentProps<Props, Actions> : never;

/**
 * Pairs a widget's contract with the component that draws it, for `createChatOverlay({ widgets })`.
 *
 * @example
 * const widgets = [defineWidget(carousel, Carousel)];
 */
export function defineWidget<Props, Actions>(
  schema: WidgetSchema<Props, Actions>,
  component: ComponentType<NoInfer<ComponentProps<Props, Actions>>>,
): PageWidget {
  return { name: schema.name, component };
}
