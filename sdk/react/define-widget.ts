import type { ComponentType } from "react";
import type { ComponentProps } from "../client/renderer-props.js";
import type { PageWidget } from "../client/tool-registry.js";
import type { WidgetSchema } from "../contract/widget.js";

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
