/**
 * The overlay's look. An app themes it by setting the `--sc-*` properties on any ancestor.
 * Sizes are in px, since the page's root font may be any size. Tags are styled only inside Markdown,
 * so the app's own widgets inherit a font and a colour and nothing else.
 */
export const css = `
.sc-root {
  --_accent: var(--sc-accent, light-dark(#1f2430, #e9ebf0));
  --_on-accent: var(--sc-on-accent, light-dark(#fff, #16181d));
  --_background: var(--sc-background, light-dark(#fff, #1a1c21));
  --_text: var(--sc-text, light-dark(#1b1e25, #eceef2));
  --_danger: var(--sc-danger, light-dark(#b42318, #ff9d94));
  --_success: var(--sc-success, light-dark(#16794a, #6bd49c));
  --_muted: color-mix(in srgb, var(--_text) 66%, var(--_background));
  --_line: color-mix(in srgb, var(--_text) 14%, var(--_background));
  --_fill: color-mix(in srgb, var(--_text) 5%, var(--_background));
  --_radius: var(--sc-radius, 12px);
  color-scheme: var(--sc-color-scheme);
  color: var(--_text);
  font: var(--sc-font-size, 14px)/1.5 var(--sc-font, system-ui, sans-serif);
  letter-spacing: normal; text-align: start; text-transform: none; white-space: normal;
}
.sc-icon {
  flex: none; width: 18px; height: 18px;
  fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round;
}
.sc-icon[data-icon=stop] { fill: currentColor; color: var(--_text) }
.sc-icon[data-icon=spinner] { animation: sc-spin 1s linear infinite }
.sc-icon[data-icon=check] { color: var(--_success) }

.sc-button, .sc-round, .sc-bubble { padding: 0; border: 0; background: none; cursor: pointer }
.sc-button {
  padding: 7px 14px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * .7);
  color: inherit; font: inherit; font-weight: 500;
}
.sc-round, .sc-bubble { display: grid; place-items: center; border-radius: 50% }
.sc-round { flex: none; width: 34px; height: 34px; color: var(--_muted) }
:is(.sc-button, .sc-round):hover, .sc-compose .sc-round:not([data-primary]) { background: var(--_fill) }
:is(.sc-button, .sc-round)[data-primary], .sc-bubble {
  border-color: transparent; background: var(--_accent); color: var(--_on-accent);
}
:is(.sc-button, .sc-round):disabled { opacity: .4; cursor: default }
:is(.sc-button, .sc-round, .sc-bubble, .sc-summary, .sc-messages):focus-visible {
  outline: 2px solid var(--_accent); outline-offset: 2px;
}
.sc-messages:focus-visible { outline-offset: -2px }
.sc-panel, .sc-call, .sc-input { outline: 0 }

.sc-bubble, .sc-panel {
  position: fixed; z-index: var(--sc-z-index, 1000); inset-inline: var(--sc-inset-inline, auto var(--sc-inset, 20px));
  box-shadow: 0 2px 6px #0001, 0 12px 40px #0003;
}
.sc-bubble { bottom: 20px; width: 52px; height: 52px }
.sc-bubble .sc-icon { width: 24px; height: 24px }
.sc-panel {
  bottom: 84px; display: flex; flex-direction: column; overflow: hidden;
  width: var(--sc-width, 400px); height: min(var(--sc-height, 700px), 100dvh - 104px);
  border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 1.5); background: var(--_background);
  animation: sc-enter .15s ease-out;
}
.sc-panel[hidden] { display: none }
.sc-header { display: flex; align-items: center; padding: 10px 10px 10px 16px; border-bottom: 1px solid var(--_line) }
.sc-title { flex: 1; margin: 0; font-size: 1.08em; font-weight: 600 }

.sc-messages { flex: 1; min-height: 0; overflow: hidden auto; overscroll-behavior: contain; scrollbar-width: thin }
.sc-content { padding: 10px 16px; overflow-wrap: break-word }
.sc-content > .sc-button { display: block; margin: 6px auto }
.sc-item, .sc-greeting { padding: 6px 0 }
.sc-group { display: flow-root }
.sc-item[data-from=user] { display: grid; justify-items: end; gap: 4px; padding-inline-start: 40px; overflow-wrap: anywhere }
.sc-said { padding: 8px 13px; border-radius: calc(var(--_radius) * 1.4); background: var(--_accent); color: var(--_on-accent); white-space: pre-wrap }
.sc-item[data-state=sending] { animation: sc-slow .2s 1s forwards }
@keyframes sc-slow { to { opacity: .55 } }
.sc-item:is([data-state=queued], [data-state=withdrawn], [data-state=unsent]) .sc-said { background: var(--_fill); color: var(--_muted) }
.sc-action { padding: 4px 12px; border: 1px solid var(--_line); border-radius: 99px }
.sc-meta, .sc-error, .sc-action, .sc-reason { color: var(--_muted); font-size: .9em }
.sc-note { padding: 9px 12px; border-radius: var(--_radius); background: var(--_fill); color: var(--_muted) }
.sc-error, .sc-note[data-kind=run-failed] { color: var(--_danger) }
.sc-working { width: 10px; height: 10px; margin: 11px 2px; border-radius: 50%; background: var(--_muted); animation: sc-enter .6s infinite alternate }
.sc-widget[data-status=interrupted] { opacity: .6 }
.sc-widget[data-status=interrupted] * { animation-play-state: paused }

.sc-summary { display: flex; align-items: center; gap: 8px; border-radius: 4px; color: var(--_muted); cursor: pointer }
.sc-summary::-webkit-details-marker { display: none }
.sc-summary .sc-icon { width: 16px; height: 16px }
.sc-details[open] > .sc-summary > :last-child { rotate: 180deg }
.sc-reasoning .sc-markdown { margin-top: 6px; padding-inline-start: 12px; border-inline-start: 2px solid var(--_line); color: var(--_muted) }
.sc-card { padding: 8px 12px; border: 1px solid var(--_line); border-radius: var(--_radius) }
.sc-card[data-asking] { padding: 12px; box-shadow: 0 2px 8px #0001 }
[data-status=failed] > * > .sc-card [data-icon=alert] { color: var(--_danger) }
.sc-sentence { flex: 1; min-width: 0 }
.sc-name { color: var(--_text); font-weight: 500 }
.sc-reason { margin-inline-start: 24px }
.sc-card > .sc-fields, .sc-json, .sc-markdown pre { margin: 8px 0 4px; padding: 8px 12px; border-radius: 8px; background: var(--_fill); overflow: auto }
.sc-json { max-height: 240px; white-space: pre-wrap }
.sc-fields, .sc-value { margin: 0 }
.sc-field { display: flex; flex-wrap: wrap; gap: 0 12px; padding: 2px 0 }
.sc-key { color: var(--_muted); overflow-wrap: anywhere }
.sc-value { margin-inline-start: auto; white-space: pre-wrap; overflow-wrap: anywhere }
.sc-value:has(.sc-fields) { width: 100%; padding-inline-start: 10px; border-inline-start: 1px solid var(--_line) }
.sc-buttons { display: flex; gap: 8px }
.sc-card .sc-button { flex: 1; margin-top: 8px }

.sc-composer { padding: 4px 12px 12px }
.sc-status > * { padding-bottom: 6px; text-align: center }
.sc-compose { display: flex; align-items: end; gap: 4px; padding: 5px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 1.9) }
.sc-compose:focus-within { border-color: var(--_accent) }
.sc-input { flex: 1; min-width: 0; max-height: 160px; margin: 0; padding: 6px 10px; border: 0; background: none; color: inherit; font: inherit; line-height: 22px; resize: none }
.sc-input::placeholder { color: var(--_muted); opacity: 1 }

.sc-markdown :is(p, ul, ol, pre, blockquote, h1, h2, h3, h4, h5, h6), .sc-table { margin: 10px 0 }
.sc-markdown :is(h1, h2, h3, h4, h5, h6) { margin: 16px 0 6px; font-size: 1em }
.sc-markdown :is(h1, h2) { font-size: 1.15em }
.sc-markdown :is(h1, h2, h3, h4, h5, h6, strong, th) { font-weight: 600 }
.sc-markdown > :first-child { margin-top: 0 }
.sc-markdown > :last-child { margin-bottom: 0 }
.sc-markdown :is(ul, ol) { padding-inline-start: 22px }
.sc-markdown li, .sc-markdown li > :is(ul, ol) { margin: 3px 0 }
.sc-markdown a { color: inherit; text-underline-offset: 2px }
.sc-markdown img { max-width: 100% }
.sc-markdown code, .sc-json { font: .88em/1.5 ui-monospace, monospace }
.sc-markdown :not(pre) > code { padding: 2px 4px; border-radius: 4px; background: var(--_fill) }
.sc-markdown blockquote { padding-inline-start: 12px; border-inline-start: 2px solid var(--_line); color: var(--_muted) }
.sc-markdown hr { border: 0; border-top: 1px solid var(--_line) }
.sc-table { overflow: auto }
.sc-table table { min-width: 100%; border-collapse: collapse; font: inherit }
.sc-table :is(th, td) { padding: 5px 8px; border-bottom: 1px solid var(--_line); text-align: start }
.sc-table [data-align=center] { text-align: center }
.sc-table [data-align=right] { text-align: right }

@keyframes sc-spin { to { rotate: 360deg } }
@keyframes sc-enter { from { opacity: .2; scale: .97 } }
@media (max-width: 520px), (max-height: 420px) {
  .sc-panel { inset: 0; width: auto; height: 100dvh; border: 0; border-radius: 0 }
}
@media (pointer: coarse) {
  .sc-input { font-size: 16px }
  .sc-round { width: 40px; height: 40px }
  .sc-input, .sc-button { padding-block: 9px }
}
@media (prefers-reduced-motion) {
  .sc-panel, .sc-working, .sc-icon[data-icon] { animation: none }
}
`;
