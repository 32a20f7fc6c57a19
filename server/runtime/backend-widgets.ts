import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type WidgetPatch, WidgetPatchSchema } from "../../gen/ts/sidecall/v1/widget_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { applyPatches } from "../../sdk/timeline/patches.js";
import type { BackendWidgets, WidgetHandle } from "../agents/agent.js";
import { declaredPart } from "../agents/json-schema.js";
import { offerWidget } from "../agents/offer.js";
import { validate } from "../agents/validate.js";
import { endWidget, type Verdict } from "../engine/step.js";
import { parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import type { Job } from "./job.js";

type PatchInit = MessageInitShape<typeof WidgetPatchSchema>["change"];

/** The `ctx.widgets` of one backend call. `completeAll` ends those that the tool left open. */
export function createBackendWidgets({ agent, output, report }: Job, ownerItemId: number) {
  const unfinished = new Set<() => Promise<void>>();

  /** With `isQuiet`, the page sees none of the props until they are validated. */
  function start(schema: WidgetSchema, first: unknown, isQuiet: boolean): WidgetHandle<Record<string, unknown[]>> {
    const { name } = schema;
    if (!agent?.widgets?.some((widget) => widget.name === name)) {
      throw new Error(`Widget "${name}" is not in the agent's \`widgets\``);
    }
    const what = `The props of ${name}`;
    const { portable } = offerWidget(schema);
    /** As the tool gave them, for validation. The page gets only their declared part. */
    const patches: WidgetPatch[] = [];
    let itemId = 0;
    let length = 0;
    let completion: Promise<void> | undefined;
    let isRemoved = false;

    /** Notes a change to the props, and gives the part of it that the page may see. */
    function take(props: unknown, patchOf: (props: JsonObject) => PatchInit): JsonObject {
      const json = stringifyJson(props);
      length += json.length;
      if (length > limits.outputBytes) throw new InvalidValue(`${what} are over the limit of ${limits.outputBytes}`);
      const plain = parseJson(what, json);
      if (!isJsonObject(plain)) throw new InvalidValue(`${what} must be an object`);
      patches.push(create(WidgetPatchSchema, { change: patchOf(plain) }));
      return declaredPart(portable, plain) as JsonObject;
    }

    // A late change is dropped, not thrown: it may come from a callback with nothing to catch it.
    function patch(props: unknown, patchOf: (props: JsonObject) => PatchInit): void {
      if (completion || isRemoved) return;
      const patch = { change: patchOf(take(props, patchOf)) };
      output.write((change) => change.emit({ case: "patch", value: patch }, itemId));
    }

    async function end(): Promise<void> {
      const write = (verdict: Verdict): void => {
        if (!isRemoved) output.write((change) => endWidget(change, itemId, verdict));
      };
      try {
        write({ json: stringifyJson(await validate(what, schema.props, applyPatches({}, patches))) });
      } catch (error) {
        write({ error: "Its props were invalid." });
        throw error;
      }
    }

    function complete(): Promise<void> {
      if (!completion) {
        completion = end();
        // Handled here too, so that a tool that does not await it cannot bring the process down.
        completion.catch((error) => report(`The widget ${name} failed`, error));
      }
      return completion;
    }

    const shown = take(first, merging);
    const value = { name, propsJson: JSON.stringify(isQuiet ? {} : shown) };
    output.write((change) => {
      itemId = change.add({ state: ItemState.STREAMING, content: { case: "widget", value } }).id;
      change.setDetails(itemId, { ownerItemId });
    });
    unfinished.add(complete);
    return {
      merge: (props) => patch(props, merging),
      append: (field, values) =>
        patch({ [field]: [...values] }, (props) => ({
          case: "append",
          value: { field, valuesJson: JSON.stringify(props[field] ?? []) },
        })),
      complete,
      remove() {
        if (!isRemoved) output.write((change) => change.remove([{ id: itemId }]));
        isRemoved = true;
        unfinished.delete(complete);
      },
    };
  }

  const widgets = {
    start: (schema: WidgetSchema, props: unknown = {}) => start(schema, props, false),
    show: (schema: WidgetSchema, props: unknown) => start(schema, props, true).complete(),
  } as BackendWidgets;
  // The tool has done its work, so a widget's fault is the widget's alone.
  return { widgets, completeAll: () => Promise.allSettled([...unfinished].map((complete) => complete())) };
}

function merging(props: JsonObject): PatchInit {
  return { case: "mergeJson", value: JSON.stringify(props) };
}
