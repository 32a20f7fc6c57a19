/** Tool calls. One that asks is a card, and any other a quiet line. */
export const cardCss = `
.sc-item:is([data-kind=tool], [data-kind=fold], [data-kind=reasoning]) { padding-block: 3px }
.sc-call > .sc-card { margin-block: 4px }
.sc-call > .sc-card, .sc-together, .sc-work, .sc-step .sc-inside { max-width: 520px }
.sc-card {
  padding: 16px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 1.5);
  background: light-dark(var(--_background), var(--_fill)); box-shadow: 0 1px 2px #0000000a, 0 4px 16px #0000000a;
}
.sc-step > .sc-details > .sc-summary { align-items: start; gap: 8px; padding-block: 2px }
.sc-step > .sc-details > .sc-summary > .sc-icon { margin-top: calc(.75em - 8px) }
.sc-summary:hover { color: var(--_text) }
.sc-summary > [data-icon=chevron] { width: 14px; opacity: .7; transition: opacity .12s, rotate .12s }
@media (hover: hover) { .sc-step > .sc-details:not([open]) > .sc-summary:not(:hover, :focus-visible) > [data-icon=chevron] { opacity: 0 } }
.sc-step[data-trouble] > * > * > [data-icon=alert] { color: var(--_danger) }
/* WebKit takes a box with no width for one with no text. */
.sc-spoken { display: inline-block; width: 1px; margin-inline-end: -1px; overflow: hidden; clip-path: inset(50%); vertical-align: top; white-space: pre }
.sc-sentence { min-width: 0; overflow-wrap: anywhere }
.sc-asking .sc-name { color: var(--_text); font-weight: 500 }
/* A light passes over the words of what is under way. */
@media (prefers-reduced-motion: no-preference) and (forced-colors: none) {
  .sc-summary > [data-icon=spinner] + .sc-sentence {
    background: linear-gradient(90deg, var(--_muted) 40%, var(--_text) 50%, var(--_muted) 60%) 0 0 / 250% text;
    -webkit-text-fill-color: transparent; animation: sc-shine 2s linear infinite;
  }
}
@keyframes sc-shine { from { background-position: 100% 0 } }
.sc-reason, .sc-under, .sc-inside { margin-inline-start: 24px }
.sc-work { display: flex; flex-wrap: wrap; align-items: center; gap: 2px 10px }
.sc-work > .sc-meta { flex: 1; min-width: 0; overflow-wrap: anywhere }
.sc-work > .sc-button { padding-inline: 10px; font-size: .9em }
@media (pointer: fine) { .sc-work > .sc-button { padding-block: 3px } }
.sc-reason { overflow-wrap: anywhere }
.sc-inside { display: grid; font-size: .94em; grid-template-columns: 100%; gap: 10px; margin-block: 6px; padding: 10px 12px; border-radius: var(--_radius); background: var(--_fill) }
.sc-inside .sc-json { margin: 0; padding: 0 }
.sc-json { max-height: 240px; white-space: pre-wrap }
.sc-part { margin-bottom: 2px; font-size: .86em; font-weight: 600 }
.sc-folded { margin-inline-start: 7.5px; padding-inline-start: 16px; border-inline-start: 1px solid var(--_line) }
.sc-activity .sc-markdown { color: var(--_muted); font-size: .94em }
.sc-activity { display: grid; grid-template-columns: 100%; gap: 4px; color: var(--_muted) }
.sc-activity > .sc-summary { gap: 4px; width: fit-content; min-height: 24px; padding: 0; border: 0; background: none; font: inherit; font-size: .9em }
.sc-activity > [aria-expanded=true] > .sc-icon { rotate: 180deg }
.sc-child { margin-bottom: 4px }

.sc-ask { display: grid; grid-template-columns: 100%; gap: 10px }
.sc-asking { display: flex; align-items: center; gap: 8px; color: var(--_muted); font-size: .94em }
.sc-asking .sc-icon { box-sizing: content-box; width: 16px; height: 16px; padding: 6px; border-radius: 50%; background: var(--_tint); color: var(--_text) }
.sc-headline { font-size: 1.1em; font-weight: 600; line-height: 1.35; overflow-wrap: anywhere }
.sc-ask:has([data-edited]) .sc-headline { color: var(--_muted); text-decoration: line-through }
.sc-ask:not(:has([data-edited])) .sc-part { display: none }
.sc-ask .sc-summary { gap: 4px; width: fit-content; min-height: 24px; font-size: .9em }
.sc-ask .sc-inside { margin-inline: 0; margin-bottom: 0 }
.sc-card > .sc-buttons, .sc-buttons:has(> .sc-options) { flex-wrap: wrap }
.sc-card > .sc-buttons > .sc-button, .sc-buttons > .sc-options ~ .sc-button { flex: 1 }
.sc-options { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 4px 12px; width: 100% }
.sc-options > :is(.sc-why, .sc-meta) { width: 100%; margin: 0 }
.sc-quiet { max-width: 100%; min-height: 24px; padding: 0; border: 0; border-radius: 4px; background: none; color: var(--_muted); font: inherit; font-size: .9em; cursor: pointer }
.sc-quiet:hover, .sc-quiet[data-chosen] { color: var(--_text) }
.sc-root.sc-card { display: grid; grid-template-columns: 100%; gap: 10px }
.sc-quiet:focus-visible { outline: 2px solid var(--_accent); outline-offset: 2px }
.sc-quiet option { background: var(--_background); color: var(--_text) }
select.sc-quiet { field-sizing: content; margin-inline-start: auto }
button.sc-quiet { text-decoration: underline; text-decoration-color: var(--_line); text-underline-offset: 3px }
.sc-call + .sc-error { margin-top: 6px }
.sc-together { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px; margin: 6px 0; padding: 8px 16px; border-radius: calc(var(--_radius) * 1.5); background: var(--_fill) }
.sc-together :is(.sc-buttons, .sc-button) { flex: auto }
.sc-together .sc-button { padding-inline: 10px }

.sc-fields, .sc-value, .sc-values { margin: 0 }
.sc-field { display: flex; flex-wrap: wrap; gap: 0 16px; padding: 3px 0 }
.sc-ask > .sc-fields > .sc-field { padding: 7px 0; border-top: 1px solid var(--_line) }
.sc-key { color: var(--_muted); overflow-wrap: anywhere }
.sc-value { max-width: 100%; margin-inline-start: auto; white-space: pre-wrap; overflow-wrap: anywhere }
.sc-value[data-long] { width: 100% }
.sc-hint { width: 100%; margin: 0; color: var(--_muted); font-size: .86em; overflow-wrap: anywhere }
.sc-values { padding: 0; list-style: none; text-align: end; overflow-wrap: anywhere }
.sc-values > li + li:has(.sc-fields) { border-top: 1px solid var(--_line) }
.sc-value:has(.sc-fields) { width: 100%; padding-inline-start: 10px; border-inline-start: 2px solid var(--_line) }
.sc-values .sc-fields { text-align: start }
.sc-undo { display: flex; align-items: baseline; gap: 12px }
.sc-undo > button.sc-quiet { flex: none; margin: 0 }
.sc-memory { padding: 0 8px 6px }
.sc-memory .sc-inside { margin-inline: 0 }
.sc-memory :is(.sc-value, .sc-values) { width: 100%; text-align: start }
.sc-memory .sc-grant { justify-content: space-between; padding: 0 }
.sc-grant { display: flex; align-items: center; gap: 8px; padding: 6px 8px }
.sc-grant .sc-button { flex: none; padding: 4px 10px; font-size: .9em }
`;
