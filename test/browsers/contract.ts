import { defineTool, defineWidgetSchema } from "sidecall";

export const count = defineTool({ name: "count", description: "Count.", approval: false });
export const pay = defineTool({ name: "pay", description: "Pay." });
export const leave = defineTool({ name: "leave", description: "Load the next page, or go back.", approval: false });
export const openDialog = defineTool({ name: "dialog.open", description: "Open the dialog.", approval: false });

export const note = defineWidgetSchema({
  name: "Note",
  description: "A note.",
  props: { type: "object", properties: { text: { type: "string" } } },
  actions: { like: { type: "object" } },
});
