import type { Context, Tool } from "@ag-ui/core";
import { isLegalName, toolNameLength } from "../../../sdk/contract/check.js";
import * as limits from "../../../sdk/contract/limits.js";
import { toolAlias } from "../../../sdk/contract/names.js";
import { createNamer } from "../../agents/unique-names.js";

// AG-UI puts no rule on a tool's name, and lets context entries share a description.

/** A front end's tools, by Sidecall's name for each: its own if that is legal, and otherwise one that is made from it. */
export function toolsByName(tools: readonly Tool[]): Map<string, Tool> {
  const legal = tools.filter(({ name }) => isLegalName(name, toolNameLength));
  const named = new Map(legal.map((tool) => [tool.name, tool]));
  const unique = createNamer(legal.map(({ name }) => toolAlias(name)));
  const odd = new Map(tools.filter(({ name }) => !named.has(name)).map((tool) => [tool.name, tool]));
  for (const tool of odd.values()) named.set(unique(toolAlias(tool.name)), tool);
  return named;
}

export function contextByName(context: readonly Context[]): Map<string, string> {
  const unique = createNamer([], (name, count) => `${name} (${count})`);
  // A description may be longer than a name can be, and a UTF-16 unit takes up to three bytes.
  const nameOf = (description: string) => description.slice(0, limits.nameBytes / 3 - 3).toWellFormed() || "context";
  return new Map(context.map(({ description, value }) => [unique(nameOf(description)), value]));
}
