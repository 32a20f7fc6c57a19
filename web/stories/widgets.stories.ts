import type { WidgetItem } from "sidecall/react";
import { Stage, type Story } from "./stage.js";

export default { title: "Widgets", component: Stage };

const boots = { name: "Chelsea boot", price: 240 };
const whole = { title: "Your order", lines: [boots, { name: "Cedar trees", price: 35 }] };
const partial = { title: "Your order", lines: [boots, { name: "Cedar tr" }] };

function widget(name: string, status: WidgetItem["status"], props: WidgetItem["props"]): Story {
  return { args: { item: { type: "widget", id: 2, turnId: 1, name, status, props } } };
}

export const Streaming = widget("Receipt", "streaming", partial);
export const Complete = widget("Receipt", "complete", whole);
export const Interrupted = widget("Receipt", "interrupted", partial);
export const Failed = widget("Receipt", "failed", partial);
export const Unknown = widget("StoreMap", "complete", {});
export const Throwing = widget("Chart", "complete", {});
