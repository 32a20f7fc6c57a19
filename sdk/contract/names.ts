/** The name by which the model knows a tool. Every provider accepts it, whatever `name` is. */
export function toolAlias(name: string): string {
  return name
    .replace(/\W/g, "_")
    .replace(/^(?![a-zA-Z])/, "x")
    .slice(0, 64);
}

/** The model shows a widget by calling this tool. */
export function widgetAlias(name: string): string {
  return toolAlias(`show_${name}`);
}

/** The model edits a shared state by calling this tool. */
export function stateAlias(name: string): string {
  return toolAlias(`edit_${name}`);
}
