import { type JsonObject, jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import type { Tool } from "../../sdk/contract/tool.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { wireEffects, wireModes } from "../../sdk/contract/wire-names.js";
import { toolAlias, widgetAlias } from "../models/names.js";
import { InvalidValue } from "../refusal.js";
import type { BackendTool } from "./agent.js";
import { portableSchema } from "./json-schema.js";

/** A tool or a widget, as the model is told of it. */
export type Offer = {
  alias: string;
  declaredByPage?: boolean;
  description: string;
  schema: Schema;
  portable: JsonObject;
} & (
  | { tool: Tool & Partial<Pick<BackendTool, "run">>; widget?: undefined }
  | { widget: WidgetSchema; tool?: undefined }
);

const noInput: Schema = { type: "object", properties: {} };
const portables = new WeakMap<Schema, JsonObject>();

/** Throws, naming the tool, if its contract contradicts itself. */
export function offerTool(tool: NonNullable<Offer["tool"]>): Offer {
  return naming(`Tool ${JSON.stringify(tool?.name)}`, () => {
    const { mode, effect, approval, input = noInput } = tool;
    if (tool.kind !== "tool") throw new InvalidValue("it must come from defineTool");
    const problem = [
      !Object.hasOwn(wireModes, mode) && `${JSON.stringify(mode)} is not a mode`,
      !Object.hasOwn(wireEffects, effect) && `${JSON.stringify(effect)} is not an effect`,
      mode === "human" && approval && "a human tool is a question, and cannot also ask for approval",
      effect === "sensitive" && (approval ?? true) !== true && "a sensitive tool always asks, so remove `approval`",
      mode === "backend" && !tool.run && "a backend tool needs its code: pass implement(tool, handler)",
      mode !== "backend" && tool.run && 'it is implemented on the server, so it needs mode: "backend"',
      mode === "backend" && tool.requiredOnPage && "a backend tool cannot be requiredOnPage",
      badDuration("timeoutMs", tool.timeoutMs),
      badDuration("expireAfterMs", tool.expireAfterMs),
    ].find(Boolean);
    if (problem) throw new InvalidValue(problem);
    return { ...describe(tool, input, 64), alias: toolAlias(tool.name), tool };
  });
}

export function offerWidget(widget: WidgetSchema): Offer {
  return naming(`Widget ${JSON.stringify(widget?.name)}`, () => ({
    ...describe(widget, widget.props, 64 - widgetAlias("").length),
    alias: widgetAlias(widget.name),
    description: `Show the user a ${widget.name} widget. ${widget.description}`,
    widget,
  }));
}

export function nameOfOffer(offer: Offer): string {
  return (offer.tool ?? offer.widget).name;
}

function describe({ name, description }: Tool | WidgetSchema, schema: Schema, maxLength: number) {
  if (typeof name !== "string" || !/^[a-zA-Z][\w.-]*$/.test(name) || name.length > maxLength) {
    throw new InvalidValue(
      `its name must be a letter, then letters, digits, ".", "_" or "-", ${maxLength} in all at most`,
    );
  }
  if (typeof description !== "string") throw new InvalidValue("it needs a description");
  if (schema["~standard"] && !schema["~standard"].jsonSchema) {
    throw new InvalidValue("its schema cannot describe itself as JSON Schema (zod/mini and Zod before 4.2 cannot)");
  }
  const portable = portables.get(schema) ?? portableSchema(jsonSchemaOf(schema));
  portables.set(schema, portable);
  return { description, schema, portable };
}

/** Timers overflow past 24 days. A wait for a person is a stored time, and may be longer. */
function badDuration(field: string, ms: number | undefined): string | false {
  const max = field === "timeoutMs" ? 2 ** 31 - 1 : 1e13;
  return ms !== undefined && !(ms > 0 && ms <= max) && `${field} must be a number from 1 to ${max}`;
}

function naming(subject: string, make: () => Offer): Offer {
  try {
    return make();
  } catch (cause) {
    throw new InvalidValue(`${subject}: ${(cause as Error).message}`);
  }
}
