import type { DescFile, DescMessage } from "@bufbuild/protobuf";
import { problemOfState, problemOfTool, problemOfWidget } from "../contract/check.js";
import { stateAlias, toolAlias, widgetAlias } from "../contract/names.js";
import { inputUseOf, type Use } from "../protobuf/behavior.js";
import { actionsOf, annotatedIn, stateFromMessage, toolFromMethod, widgetFromMessage } from "../protobuf/contracts.js";
import { jsonSchemaOfMessage } from "../protobuf/json-schema.js";

/** Throws, naming the element, for each annotation that the server would refuse at start-up or could not enforce. */
export function checkFile(file: DescFile): void {
  const { methods, widgets, actions, states } = annotatedIn(file);
  const problems: string[] = [];
  const owners = new Map<string, string>();

  function check(element: string, find: () => (string | false | undefined)[]): void {
    const say = (problem: string): number => problems.push(`${file.proto.name}: ${element}: ${problem}`);
    try {
      for (const problem of find()) if (problem) say(problem);
    } catch (error) {
      say((error as Error).message);
    }
  }

  function problemOfAlias(alias: string, element: string): string | undefined {
    const other = owners.get(alias);
    owners.set(alias, element);
    return other && `its name is "${alias}" to the model, as is that of ${other}`;
  }

  for (const method of methods) {
    const element = `${method.parent.typeName}.${method.name}`;
    check(element, () => {
      const tool = toolFromMethod(method);
      jsonSchemaOfMessage(method.output, "response");
      return [
        method.methodKind !== "unary" && "a tool must be a unary method",
        problemOfTool(tool),
        problemOfAlias(toolAlias(tool.name), element),
        problemOfRoot(method.input, inputUseOf(method)),
      ];
    });
  }
  for (const message of widgets) {
    check(message.typeName, () => {
      const widget = widgetFromMessage(message);
      const names = actionsOf(message).map(({ name }) => name);
      const repeated = names.find((name, index) => names.indexOf(name) !== index);
      return [
        problemOfWidget(widget),
        problemOfAlias(widgetAlias(widget.name), message.typeName),
        problemOfRoot(message, "props"),
        repeated && `two of its actions are named "${repeated}"`,
      ];
    });
  }
  for (const message of states) {
    check(message.typeName, () => {
      const notObject = problemOfRoot(message, "props");
      if (notObject) return [notObject];
      const state = stateFromMessage(message);
      return [problemOfState(state), problemOfAlias(stateAlias(state.name), message.typeName)];
    });
  }
  for (const message of actions) {
    const isInWidget = message.parent && widgets.includes(message.parent);
    check(message.typeName, () => [
      !isInWidget && "an action must be nested directly in a widget",
      problemOfRoot(message, "request"),
    ]);
  }
  if (problems.length > 0) throw new Error(problems.join("\n"));
}

/** Making the schema also compiles the rules of every message that it reaches. */
function problemOfRoot(message: DescMessage, use: Use): string | false {
  return (
    jsonSchemaOfMessage(message, use).type !== "object" &&
    `${message.typeName} is not an object in JSON. Wrap it in a message`
  );
}
