import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type WidgetPatch, WidgetPatchSchema } from "../../gen/ts/sidecall/v1/widget_pb.js";
import { limits } from "../../sdk/contract/limits.js";
import { isJsonObject } from "../../sdk/contract/schema.js";
import type { WidgetSchema } from "../../sdk/contract/widget.js";
import { applyPatches } from "../../sdk/timeline/patches.js";
import type { BackendWidgets, WidgetHandle } from "../agents/agent.js";
import { validate } from "../agents/validate.js";
import { endWidget } from "../engine/step.js";
import { parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import type { Job } from "./job.js";

/** The `ctx.widgets` of one backend call. `completeAll` ends those that the tool left open. */
export function createBackendWidgets({ agent, output, report, state }: Job, ownerItemId: number) {
  const unfinished = new Set<() => Promise<void>>();

  function start(schema: WidgetSchema, props: unknown = {}): WidgetHandle<Record<string, unknown[]>> {
    const { name } = schema;
    if (!agent?.widgets?.some((widget) => widget.name === name)) {
      throw new Error(`Widget "${name}" is not in the agent's \`widgets\``);
    }
    const what = `The props of ${name}`;
    const patches: WidgetPatch[] = [];
    let itemId = 0;
    let length = 0;
    let completion: Promise<void> | undefined;
    let isRemoved = false;

    function encode(value: unknown, fits: (value: unknown) => boolean): string {
      const json = stringifyJson(value);
      length += json.length;
      if (length > limits.outputBytes) throw new InvalidValue(`${what} are over the limit of ${limits.outputBytes}`);
      if (!fits(parseJson(what, json))) throw new InvalidValue(`${what} take an object to merge, or a list to append`);
      return json;
    }

    function patch(change: MessageInitShape<typeof WidgetPatchSchema>["change"]): void {
      if (completion || isRemoved) throw new Error(`Widget "${name}" has ended, and cannot change`);
      const value = create(WidgetPatchSchema, { change });
      patches.push(value);
      output.write((next) => next.emit({ case: "patch", value: { itemId, patch: value } }));
    }

    async function end(): Promise<void> {
      const write = (verdict: Parameters<typeof endWidget>[2]): void => {
        if (!isRemoved) output.write((change) => endWidget(change, itemId, verdict));
      };
      try {
        write({
          json: stringifyJson(await validate(what, schema.props, applyPatches(JSON.parse(propsJson), patches))),
        });
      } catch (error) {
        write({ error: "Its props were invalid." });
        throw error;
      } finally {
        unfinished.delete(complete);
      }
    }

    function complete(): Promise<void> {
      completion ??= end();
      return completion;
    }

    const propsJson = encode(props, isJsonObject);
    output.write((change) => {
      itemId = change.add({ state: ItemState.STREAMING, content: { case: "widget", value: { name, propsJson } } }).id;
      change.setDetails(itemId, { ownerItemId });
    });
    unfinished.add(complete);
    return {
      merge: (more) => patch({ case: "mergeJson", value: encode(more, isJsonObject) }),
      append: (field, values) => patch({ case: "append", value: { field, valuesJson: encode(values, Array.isArray) } }),
      complete,
      remove() {
        if (!isRemoved) output.write((change) => change.remove([{ id: itemId }]));
        isRemoved = true;
        unfinished.delete(complete);
      },
    };
  }

  return {
    widgets: {
      start,
      show: async (schema: WidgetSchema, props: unknown) => start(schema, props).complete(),
    } as BackendWidgets,
    async completeAll(): Promise<void> {
      // The tool has done its work, so a widget's fault is the widget's alone.
      for (const complete of unfinished) await complete().catch((error) => report("A widget failed", error, state.id));
    },
  };
}
