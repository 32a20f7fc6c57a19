import { problemOfTool, problemOfWidget } from "../../sdk/contract/check.js";
import { toolAlias, widgetAlias } from "../../sdk/contract/names.js";
import { type JsonObject, jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import type { Tool } from "../../sdk/contract/tool.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import type { AgentTool, BackendTool } from "./agent.js";
import { portableSchema } from "./portable-schema.js";

/** A tool or a widget, as the model is told of it. */
export type Offer = {
  alias: string;
  declaredByPage?: boolean;
  description: string;
  schema: Schema;
  portable: JsonObject;
} & (
  | {
      tool: Tool & Partial<Pick<BackendTool, "run">> & Pick<AgentTool, "stateCall" | "provider" | "handoff">;
      widget?: undefined;
    }
  | { widget: WidgetSchema; tool?: undefined }
);

const noInput: Schema = { type: "object", properties: {} };
const portables = new WeakMap<Schema, JsonObject>();

export function inputOf({ input = noInput }: Pick<Tool, "input">): Schema {
  return input;
}

/** Throws, naming the tool, if its contract contradicts itself. */
export function offerTool(tool: NonNullable<Offer["tool"]>): Offer {
  return naming(`Tool ${JSON.stringify(tool?.name)}`, () => {
    const { name, description, mode, run } = tool;
    const problem =
      problemOfTool(tool) ||
      (mode === "backend" && !run && "a backend tool needs its code: pass implement(tool, handler)") ||
      (mode !== "backend" && run && 'it is implemented on the server, so it needs mode: "backend"');
    if (problem) throw new InvalidValue(problem);
    const described = describeSchema(description, inputOf(tool));
    const unknown = tool.editable?.find((member) => !Object.hasOwn(described.portable.properties as object, member));
    if (unknown !== undefined) throw new InvalidValue(`\`editable\` names "${unknown}", which its input does not have`);
    return { alias: toolAlias(name), ...described, tool };
  });
}

export function offerWidget(widget: WidgetSchema): Offer {
  return naming(`Widget ${JSON.stringify(widget?.name)}`, () => {
    const problem = problemOfWidget(widget);
    if (problem) throw new InvalidValue(problem);
    const description = `Show the user a ${widget.name} widget. ${widget.description}`;
    return { alias: widgetAlias(widget.name), ...describeSchema(description, widget.props), widget };
  });
}

export function nameOfOffer(offer: Offer): string {
  return (offer.tool ?? offer.widget).name;
}

/** Providers refuse a whole request for half a character anywhere in it. */
export function describeSchema(
  description: string,
  schema: Schema,
): Pick<Offer, "description" | "schema" | "portable"> {
  if (schema["~standard"] && !schema["~standard"].jsonSchema) {
    throw new InvalidValue("its schema cannot describe itself as JSON Schema (zod/mini and Zod before 4.2 cannot)");
  }
  const portable = portables.get(schema) ?? JSON.parse(stringifyJson(portableSchema(jsonSchemaOf(schema))));
  portables.set(schema, portable);
  return { description: description.toWellFormed(), schema, portable };
}

export function naming<Made>(subject: string, make: () => Made): Made {
  try {
    return make();
  } catch (cause) {
    throw new InvalidValue(`${subject}: ${(cause as Error).message}`);
  }
}
