// The settings have no tool. As a model would, the script finds its way by the page's outline alone.
import type { ScriptedReply, ScriptedTurn } from "sidecall/testing";
import { digests } from "./tickets.js";

const actions = ["page.read", "page.point", "page.click", "page.fill", "page.navigate"];

export function changeSettings({ text, has, resultOf, callsOf }: ScriptedTurn): ScriptedReply {
  if (!has("page.read")) return "I need the desk's page for that.";
  if (actions.some((name) => resultOf(name)?.ok === false)) return "I have stopped, and saved nothing.";
  const outline = String(Object(resultOf("page.read")?.value).untrustedText);
  const refOf = (name: string) => outline.match(new RegExp(`\\[(\\w+) \\S+ ${name}`))?.[1];

  const isAway = /\baway\b/i.test(text);
  const ref = refOf(isAway ? "Away" : "Digest");
  if (!ref) {
    const hasMoved = resultOf("page.navigate");
    const reads = callsOf("page.read").length;
    if (reads === (hasMoved ? 1 : 0)) return { call: "page.read" };
    return hasMoved ? "I cannot find that setting." : { call: "page.navigate", input: { url: "/settings" } };
  }

  const digest = digests.find((each) => text.toLowerCase().includes(each.toLowerCase()));
  const value = isAway ? String(!/\b(off|not|back)\b/i.test(text)) : digest;
  if (!value || /\bwhere\b/i.test(text)) {
    return resultOf("page.point") ? "It is here, in the settings." : { call: "page.point", input: { ref } };
  }
  if (!resultOf("page.fill")) return { call: "page.fill", input: { ref, value } };
  if (!resultOf("page.click")) return { call: "page.click", input: { ref: refOf("Save") ?? "", submit: true } };
  return "That is saved.";
}
