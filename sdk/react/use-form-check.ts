import { useState } from "react";
import type { Failure } from "../client/errors.js";
import type { Field } from "../client/form-fields.js";
import { useStrings } from "./provider.js";
import { fill, fillCount, type Strings } from "./strings.js";

/** Called at each render, since the chat's language may change. */
type Words = (strings: Strings) => string | undefined;

/**
 * Says what is wrong with a form under the field at fault. The browser's own words would be in the browser's language,
 * and a validator's are for developers. Each control is named by its field's position.
 */
export function useFormCheck(fields: readonly Field[], refusedBefore?: string) {
  const strings = useStrings();
  const [fault, setFault] = useState<{ name?: string; words?: Words }>({ name: refusedBefore });
  const [failure, setFailure] = useState<Failure>();

  function blame(form: HTMLFormElement | null | undefined, field: Field, words?: Words): void {
    setFault({ name: field.name, words });
    form?.querySelector<HTMLElement>(`[name="${fields.indexOf(field)}"]`)?.focus();
  }

  function clear(): void {
    setFault({});
    setFailure(undefined);
  }

  return {
    blame,
    clear,
    /** A refusal that is about no one field. */
    failure,
    problemOf: ({ name, label }: Field): string | undefined =>
      fault.name === name ? (fault.words?.(strings) ?? fill(strings.invalidField, label)) : undefined,
    /** Whether the form keeps the rules that a browser can check. */
    passes(form: HTMLFormElement): boolean {
      const control = form.querySelector<HTMLInputElement>("[name]:invalid");
      const field = control && fields[Number(control.name)];
      if (field) blame(form, field, (strings) => sentenceOn(control, strings));
      return !field;
    },
    refuse(form: HTMLFormElement | null | undefined, refusal: Failure): void {
      const field = fields.find(({ name }) => name === refusal.cause?.invalidField);
      if (form && field) blame(form, field, () => refusal.cause?.userMessage);
      else setFailure(refusal);
    },
  };
}

function sentenceOn({ validity, type, min, max, minLength }: HTMLInputElement, strings: Strings): string | undefined {
  const { field, locale } = strings;
  const withBound = (sentence: string, bound: string): string =>
    fill(sentence, Number(bound).toLocaleString(locale, { maximumFractionDigits: 20 }));
  if (validity.badInput) return undefined;
  if (validity.valueMissing) return field.required;
  if (validity.rangeUnderflow) return withBound(field.min, min);
  if (validity.rangeOverflow) return withBound(field.max, max);
  if (validity.tooShort) return fillCount(strings, field.minLength, minLength);
  if (validity.typeMismatch) return type === "email" ? field.email : field.url;
  return validity.stepMismatch && type === "number" ? field.integer : undefined;
}
