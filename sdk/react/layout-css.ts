import { smallScreen } from "../dom/full-screen.js";

/** The panel's frame in each layout, its header, and the empty conversation. */
export const layoutCss = `
.sc-panel {
  z-index: var(--sc-z-index, 1000); bottom: 84px; display: flex; flex-direction: column; overflow: hidden;
  width: var(--sc-width, 400px); max-width: 100%; height: min(var(--sc-height, 700px), 100% - 104px);
  border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 2); background: var(--_background);
  animation: sc-rise .2s cubic-bezier(.2, .8, .3, 1);
}
@keyframes sc-rise { from { opacity: 0; translate: 0 12px } }
.sc-panel[hidden] { display: none }
.sc-header { display: flex; flex: none; align-items: center; gap: 2px; min-height: 56px; padding: 8px 10px; padding-inline-start: 16px }
.sc-title { flex: 1; min-width: 0; margin: 0; overflow: hidden; font-size: 1.04em; font-weight: 600; letter-spacing: -.01em; text-overflow: ellipsis; white-space: nowrap }
.sc-header .sc-round { border-radius: calc(var(--_radius) * .8) }
.sc-header .sc-round > .sc-icon { width: 20px; height: 20px }
.sc-header > .sc-button { flex: none; margin-inline: 4px; padding: 4px 12px }
.sc-body, .sc-chat { display: flex; flex-direction: column; flex: 1; min-height: 0; outline: 0 }
.sc-body { position: relative }
.sc-chat[data-covered] { visibility: hidden }
.sc-cover, .sc-lists { overflow: auto; overscroll-behavior: contain; scrollbar-width: thin; scrollbar-color: var(--_line) transparent }
.sc-cover { position: absolute; inset: 0 }
/* Text fades out under the header, in place of a rule. */
.sc-chat::before {
  content: ""; position: absolute; z-index: 1; top: 0; inset-inline: 0; height: 12px;
  background: linear-gradient(var(--_background), transparent); pointer-events: none;
}

.sc-content[data-empty] { display: flex; flex-direction: column; justify-content: center; min-height: 100% }
[data-empty] > .sc-welcome { padding-block: 16px 32px }
.sc-greeting[data-headline] { padding: 0 12px; font-size: 1.5em; font-weight: 600; letter-spacing: -.02em; line-height: 1.25; text-align: center; text-wrap: balance }
.sc-welcome > .sc-suggestions { justify-content: center; margin-top: 16px }

.sc-panel:where([data-layout=sidebar]) {
  inset-block: 0; inset-inline: auto 0; height: auto; border-width: 0; border-inline-start-width: 1px; border-radius: 0;
  box-shadow: none; animation: none;
}
.sc-panel:is([data-layout=inline], [data-layout=page]) {
  position: relative; z-index: auto; inset: auto; width: auto; height: var(--sc-height, 100%); box-shadow: none; animation: none;
}
:is([data-layout=inline], [data-layout=page]) :is(.sc-content, .sc-composer, .sc-cover > *) { width: 100%; max-width: 768px; margin-inline: auto }
.sc-panel[data-layout=page] { --_size: 16px; --_side: 272px; height: var(--sc-height, 100dvh); max-height: 100%; border: 0; border-radius: 0 }
.sc-panel:has(> .sc-side) { padding-inline-start: var(--_side) }
.sc-side {
  --_size: 14px; position: absolute; inset-block: 0; inset-inline-start: 0; display: flex; flex-direction: column; width: var(--_side);
  border-inline-end: 1px solid var(--_tint); background: color-mix(in srgb, light-dark(var(--_text), #000) 3%, var(--_background));
}
.sc-side > .sc-new { display: flex; align-items: center; gap: 4px; margin: 9px 8px 0; padding: 8px; border: 0; border-radius: calc(var(--_radius) * .8); font-size: .875em }
.sc-side > .sc-new > .sc-icon { width: 18px; height: 18px }
.sc-header:has(+ .sc-side) > .sc-new { display: none }
.sc-header > :has(> [data-icon=columns]) { order: -1; margin-inline: -6px 6px }
.sc-header > [aria-expanded=true]:has(> [data-icon=columns]):not(:hover) { background: none; color: var(--_muted) }
[data-icon=columns]:dir(rtl) { scale: -1 1 }
.sc-lists { flex: 1 }
/* With room to spare, the composer of an empty conversation stands in the middle, under the greeting. */
@media (min-width: 720px) {
  [data-layout=page] .sc-chat:has(> * > .sc-content[data-empty]) { justify-content: center; padding-bottom: 12vh }
  [data-layout=page] .sc-messages:has(> .sc-content[data-empty]) { flex: 0 1 auto }
  [data-layout=page] [data-empty] > .sc-welcome { padding-bottom: 8px }
  [data-layout=page] .sc-greeting[data-headline] { margin-bottom: 12px; font-size: 1.85em; font-weight: 500 }
  [data-layout=page] .sc-composer { padding-bottom: 20px }
}
@media ${smallScreen} {
  .sc-panel[role=dialog] { inset: 0; width: auto; height: auto; border: 0; border-radius: 0 }
}
`;
