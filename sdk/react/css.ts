import { cardCss } from "./card-css.js";
import { composerCss } from "./composer-css.js";
import { layoutCss } from "./layout-css.js";

/**
 * The look of the panel and all that is in it. It builds on bubble-css.ts.
 * Sizes are in px, since the page's root font may be any size. Tags are styled only inside Markdown,
 * so the app's own widgets inherit a font and a colour and nothing else.
 */
export const css = `
.sc-icon[data-icon=stop] { fill: currentColor }
.sc-icon[data-icon=spinner] { animation: sc-spin 1s linear infinite }

:is(.sc-summary, .sc-messages):focus-visible { outline: 2px solid var(--_accent); outline-offset: 2px }
.sc-messages:focus-visible { outline-offset: -2px }
.sc-panel, .sc-call, .sc-input { outline: 0 }

.sc-messages { flex: 1; min-height: 0; overflow: hidden auto; overscroll-behavior: contain; scrollbar-width: thin; scrollbar-color: var(--_line) transparent }
.sc-content { padding: 6px 16px 14px; overflow-wrap: break-word }
.sc-content > .sc-button { display: block; margin: 6px 0 }
.sc-content > .sc-button:first-child { margin-inline: auto }
.sc-item, .sc-greeting { padding: 6px 0 }
.sc-group { display: flow-root }
.sc-item:is([data-kind=user], [data-kind=action]) { display: grid; justify-items: end; gap: 4px; padding-inline-start: 40px; overflow-wrap: anywhere }
.sc-item[data-kind=user] { padding-block: 12px 10px }
/* A message is grey, unless the app has an accent. Without one, the mix is invalid and the text keeps its colour. */
.sc-said {
  --_on-own: color-mix(in srgb, var(--sc-accent) 0%, var(--_on-accent));
  padding: 8px 15px; border-radius: calc(var(--_radius) * 1.65); white-space: pre-wrap;
  background: var(--sc-message, var(--sc-accent, var(--_tint))); color: var(--sc-on-message, var(--_on-own, inherit));
}
.sc-item[data-state=sending] .sc-said { animation: sc-slow 1s step-end forwards }
@keyframes sc-slow { to { background: var(--_fill); color: var(--_muted) } }
.sc-item:is([data-state=queued], [data-state=withdrawn], [data-state=waiting], [data-state=unsent]) .sc-said { background: var(--_fill); color: var(--_muted) }
.sc-item:is([data-kind=user], [data-kind=action]) > :is(.sc-meta, .sc-error) { text-align: end }
.sc-item > .sc-button, .sc-item > .sc-buttons > .sc-button { padding: 4px 12px; font-size: .87em }
.sc-call + .sc-meta { margin-top: 4px }
.sc-action { padding: 4px 12px; border: 1px solid var(--_line); border-radius: 99px }
.sc-meta, .sc-error, .sc-action, .sc-reason { color: var(--_muted); font-size: .87em }
.sc-item[data-kind=source] { display: inline-flex; max-width: 100%; padding-block: 3px; padding-inline-end: 6px }
.sc-source { padding: 4px 11px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 1.3); font-size: .87em; overflow-wrap: anywhere }
.sc-source a { color: inherit; text-decoration: none }
.sc-note { padding: 10px 14px; border-radius: var(--_radius); background: var(--_fill); color: var(--_muted); font-size: .94em }
.sc-note[data-kind=run-failed] { background: color-mix(in srgb, var(--_danger) 7%, var(--_background)) }
.sc-note[data-kind=call-stands] { color: var(--_text); overflow-wrap: anywhere }
.sc-item:has(+ .sc-item > [data-kind=call-stands]) > [data-kind=call-stands] > .sc-meta { display: none }
.sc-error, .sc-note[data-kind=run-failed] { color: var(--_danger) }
.sc-working { width: 12px; height: 12px; margin: 12px 2px; border-radius: 50%; background: var(--_text); animation: sc-pulse .7s ease-in-out infinite alternate }
.sc-widget[data-status=interrupted] { opacity: .7 }
.sc-widget[data-status=interrupted] * { animation-play-state: paused }

.sc-summary { display: flex; align-items: center; gap: 6px; width: fit-content; max-width: 100%; border-radius: 4px; color: var(--_muted); font-size: .94em; cursor: pointer }
.sc-summary::-webkit-details-marker { display: none }
.sc-summary .sc-icon { width: 16px; height: 16px }
.sc-details[open] > .sc-summary > :last-child { rotate: 180deg }
.sc-details .sc-markdown { margin-top: 6px; padding-inline-start: 12px; border-inline-start: 2px solid var(--_line); color: var(--_muted) }
.sc-json, .sc-markdown pre { margin: 8px 0 4px; padding: 8px 12px; border-radius: 8px; background: var(--_fill); overflow: auto; direction: ltr }
${cardCss}
${composerCss}
.sc-note:is([data-kind^=handoff], [data-kind^=operator]) { padding: 0; background: none; font-size: .9em; text-align: center; overflow-wrap: anywhere }
.sc-operator { margin-block: 6px 2px; font-size: .9em; font-weight: 600; overflow-wrap: anywhere }
.sc-handoff { display: flex; align-items: center; justify-content: center; gap: 8px; min-height: 28px; padding: 0 16px; color: var(--_muted); font-size: calc(var(--sc-font-size, 14px) * .9) }
.sc-handoff > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.sc-handoff[data-status]::before, .sc-thread[data-unread] > .sc-open::after { content: ""; flex: none; width: 8px; height: 8px; border-radius: 50%; background: var(--_muted) }
.sc-handoff[data-status=held]::before { background: var(--_success) }
.sc-handoff > .sc-button { flex: none; padding: 4px; border: 0; font-weight: inherit; text-decoration: underline; text-underline-offset: 3px }
.sc-composer { padding: 0 12px 12px }
.sc-status > * { padding-bottom: 6px; text-align: center }
.sc-compose {
  display: flex; align-items: center; gap: 2px 4px; padding: 8px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * 2);
  background: light-dark(var(--_background), var(--_fill)); box-shadow: 0 1px 2px #0000000a, 0 4px 16px #0000000d; transition: border-color .12s;
}
.sc-compose:focus-within { border-color: color-mix(in srgb, var(--_accent) 36%, var(--_background)) }
/* The text has a row to itself, above the buttons. Stop and Send keep to the far end. */
.sc-compose > .sc-uploads { order: -2 }
.sc-compose > .sc-input { order: -1; flex-basis: 100% }
.sc-compose > :is([data-primary], :has(> [data-icon=stop])) { margin-inline-start: auto }
.sc-compose > :has(> [data-icon=stop]) { background: var(--_tint); color: var(--_text) }
.sc-compose > :has(> [data-icon=stop]) + [data-primary] { margin: 0 }
.sc-compose > :has(> [data-icon=stop]):has(+ :disabled) { background: var(--_accent); color: var(--_on-accent) }
.sc-compose > [data-primary]:disabled { background: var(--_tint); color: var(--_muted); opacity: 1 }
.sc-input { flex: 1; min-width: 0; max-height: 160px; margin: 0; padding: 6px 8px; border: 0; background: none; color: inherit; font: inherit; line-height: 22px; resize: none }
.sc-input::placeholder { color: var(--_muted); opacity: 1 }

.sc-markdown { line-height: 1.6 }
.sc-markdown :is(p, ul, ol, pre, blockquote), .sc-table { margin: .75em 0 }
.sc-markdown :is(h1, h2, h3, h4, h5, h6) { margin: 1.25em 0 .4em; font-size: 1em; letter-spacing: -.01em; line-height: 1.3 }
.sc-markdown h1 { font-size: 1.35em }
.sc-markdown h2 { font-size: 1.2em }
.sc-markdown h3 { font-size: 1.07em }
.sc-markdown :is(h1, h2, h3, h4, h5, h6) + :is(p, ul, ol) { margin-top: 0 }
.sc-markdown :is(h1, h2, h3, h4, h5, h6, strong, th) { font-weight: 600 }
.sc-markdown > :first-child { margin-top: 0 }
.sc-markdown > :last-child { margin-bottom: 0 }
.sc-markdown :is(ul, ol) { padding-inline-start: 1.6em }
.sc-markdown li::marker { color: var(--_muted) }
.sc-markdown ul > li:has(> input, > p > input) { list-style: none }
.sc-markdown ul input { width: 1em; height: 1em; margin: 0; margin-inline: -1.4em .15em; vertical-align: -.15em }
.sc-markdown li, .sc-markdown li > :is(ul, ol) { margin: 3px 0 }
.sc-markdown a { color: inherit; text-decoration-color: color-mix(in srgb, currentColor 45%, transparent); text-underline-offset: 3px }
.sc-markdown a:hover { text-decoration-color: currentColor }
.sc-markdown img { max-width: 100% }
.sc-markdown code, .sc-json { font: .86em/1.6 var(--sc-font-mono, ui-monospace, "SF Mono", Menlo, Consolas, monospace) }
.sc-markdown :not(pre) > code { padding: .15em .35em; border-radius: 5px; background: var(--_tint) }
.sc-markdown blockquote { padding-inline-start: 12px; border-inline-start: 2px solid var(--_line); color: var(--_muted) }
.sc-markdown hr { margin: 1.25em 0; border: 0; border-top: 1px solid var(--_line) }
.sc-table { overflow: auto }
.sc-table table { min-width: 100%; border-spacing: 0; font: inherit; font-size: .94em; font-variant-numeric: tabular-nums; line-height: 1.45 }
.sc-table :is(th, td) { padding: 8px 0; border-bottom: 1px solid var(--_line); text-align: start; vertical-align: top }
/* CJK text may break anywhere, which would squeeze a short column to one character. */
.sc-table :is(th, td):is(:lang(ja), :lang(ko), :lang(zh)) { box-sizing: content-box; min-width: 5em }
.sc-table :is(th, td) + :is(th, td) { padding-inline-start: 16px }
.sc-table th { vertical-align: bottom; border-color: color-mix(in srgb, var(--_text) 24%, var(--_background)) }
.sc-table [data-align=center] { text-align: center }
.sc-table [data-align=right] { text-align: right }
/* Phones hide scroll bars, so the edge fades while more lies beyond it. A mask would also hide the focus ring. */
:is(.sc-table, .sc-maths[data-display]):not(:focus-visible) { animation: sc-more linear; animation-timeline: scroll(self inline) }
.sc-table:dir(rtl) { --_more: left }
@keyframes sc-more { 0%, 90% { mask-image: linear-gradient(to var(--_more, right), #000 calc(100% - 48px), #0001) } }

@keyframes sc-spin { to { rotate: 360deg } }
@keyframes sc-pulse { from { opacity: .35; scale: .75 } }

/* The browser skips old groups that are out of sight. The margins let a widget reach the panel's edges. */
.sc-group:has(+ .sc-group + .sc-group + .sc-group) { content-visibility: auto; contain-intrinsic-height: auto 3000px; margin-inline: -16px; padding-inline: 16px }
.sc-even, .sc-even > * { display: block; contain: layout }
.sc-even tr { display: flex }
.sc-even tr > * { flex: 1; min-width: 0 }
.sc-round[aria-expanded=true] { background: var(--_fill); color: var(--_text) }
:is(.sc-open, .sc-file, .sc-picture, .sc-control, .sc-tick, .sc-code pre):focus-visible, .sc-source:has(:focus-visible) {
  outline: 2px solid var(--_accent); outline-offset: -2px;
}
.sc-source a { outline: 0 }
.sc-source:has(a):hover { background: var(--_fill) }
.sc-lines { display: grid; flex: 1; min-width: 0; text-align: start }
.sc-line { justify-self: start; max-width: 100%; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }

.sc-actions { display: flex; flex: none; margin-inline: -6px }
:is(.sc-actions, .sc-caption, .sc-asker) .sc-round { width: 28px; height: 28px; border-radius: 7px }
:is(.sc-actions, .sc-caption, .sc-asker) .sc-icon { width: 16px; height: 16px }
.sc-round[data-rating=down] .sc-icon { scale: -1 }
.sc-round[aria-pressed=true] { color: var(--_accent); opacity: 1 }
.sc-round[aria-pressed=true] .sc-icon { fill: color-mix(in srgb, currentColor 45%, transparent) }
.sc-comment { padding-inline-start: 10px; border-inline-start: 2px solid var(--_line); color: var(--_muted); font-size: .9em; white-space: pre-wrap }
.sc-item:has(> .sc-mine) { padding-inline-start: 0 }
.sc-mine { display: flex; flex-direction: row-reverse; align-items: end; gap: 4px; width: 100% }
.sc-mine .sc-actions { justify-content: end; min-width: 56px; margin: 0 0 4px }
.sc-editor { display: grid; gap: 8px; width: 100%; margin: 4px 0; padding: 10px 12px; border: 1px solid var(--_line); border-radius: var(--_radius); overflow-wrap: anywhere }
.sc-editor:has(.sc-draft:focus) { border-color: var(--_accent) }
.sc-editor > .sc-meta:empty { display: none }
.sc-editor .sc-buttons { justify-content: end }
.sc-editor .sc-button { padding-block: 4px }
.sc-draft { max-height: 240px; padding: 0; border: 0; outline: 0; background: none; color: inherit; font: inherit; resize: none }
.sc-draft::placeholder, .sc-control::placeholder { color: var(--_muted); opacity: 1 }
.sc-button[data-danger] { border-color: currentColor; color: var(--_danger) }
.sc-suggestions { display: flex; flex-wrap: wrap; gap: 8px; padding: 8px 0 }
.sc-suggestions .sc-button { font-weight: 400; text-align: start }
.sc-jump { position: sticky; bottom: 0; display: flex; justify-content: center; align-items: end; height: 0 }
.sc-jump .sc-round { margin-bottom: 8px; border: 1px solid var(--_line); background: var(--_background); box-shadow: 0 2px 8px #0002 }

.sc-markdown .sc-code { margin: .75em 0; border-radius: var(--_radius); background: var(--_fill) }
.sc-page { display: block }
.sc-page [data-token] { color: color-mix(in oklab, var(--_hue) 60%, var(--_text)) }
.sc-page [data-token=keyword] { --_hue: #c13ad6 }
.sc-page :is([data-token=string], [data-token=diff-add]) { --_hue: #16983f }
.sc-page :is([data-token=class], [data-token=entity]) { --_hue: #d9650b }
.sc-page [data-token=property] { --_hue: #2f7bf0 }
.sc-page [data-token=diff-remove] { --_hue: #ec3b3b }
.sc-page [data-token=comment] { color: var(--_muted); font-style: italic }
.sc-markdown :not(pre) > code { unicode-bidi: plaintext }
.sc-cite, .sc-source[data-number]::before {
  display: inline-block; min-width: 1.6em; border-radius: .8em; background: var(--_line); font-size: .75em; font-weight: 500;
  line-height: 1.6; text-align: center; vertical-align: .15em;
}
.sc-cite { margin-inline-start: 3px }
.sc-markdown .sc-cite a { display: block; padding: 0 4px; border-radius: inherit; text-decoration: none }
.sc-markdown .sc-cite a:hover { background: var(--_accent); color: var(--_on-accent) }
.sc-source[data-number]::before { content: attr(data-number); margin-inline: -4px 6px }
.sc-mark { padding: 0 2px; border: 0; background: none; color: inherit; font: inherit; font-size: .75em; line-height: 1; vertical-align: super; text-decoration: underline; cursor: pointer }
.sc-markdown .sc-footnote { border-radius: 4px; color: var(--_muted); font-size: .9em; outline: 0 }
.sc-markdown .sc-footnote:focus { background: var(--_fill) }
.sc-markdown .sc-footnote, .sc-markdown .sc-footnote p { margin: 4px 0 }
.sc-markdown .sc-code pre { margin: 0; padding: 0 14px 12px; border-radius: var(--_radius); scrollbar-width: thin }
.sc-caption, .sc-asker { display: flex; align-items: center; justify-content: space-between; color: var(--_muted); font-size: .9em }
.sc-caption { padding: 4px 6px 0 14px; font-size: .8em }

.sc-threads { display: grid; grid-template-columns: 100%; gap: 2px; padding: 8px; outline: 0 }
.sc-heading, .sc-threads > .sc-error { margin: 6px 8px }
.sc-threads > .sc-error { position: sticky; top: 0; z-index: 1; background: var(--_background) }
.sc-search { position: relative; display: grid; align-items: center; margin: 2px 4px 4px }
.sc-search > .sc-icon { position: absolute; inset-inline-start: 10px; width: 16px; color: var(--_muted); pointer-events: none }
.sc-search > .sc-control { margin: 0; padding-inline-start: 34px; border-color: var(--_line) }
.sc-search > .sc-control::-webkit-search-cancel-button { filter: grayscale(1); cursor: pointer }
.sc-found:not(:empty) { margin: 12px 8px; color: var(--_muted); font-size: .9em; text-align: center }
.sc-heading { color: var(--_muted); font-size: .9em; font-weight: 500 }
.sc-threads > :is(.sc-button, .sc-working), .sc-empty { justify-self: center; margin: 16px 0 }
.sc-empty { color: var(--_muted) }
.sc-thread { display: flex; align-items: center; padding-inline-end: 12px; border-radius: calc(var(--_radius) * .8) }
.sc-thread:is(:hover, [data-current]) { background: var(--_fill) }
.sc-side .sc-thread:is(:hover, [data-current]) { background: var(--_tint) }
.sc-day { margin: 10px 8px 2px; color: var(--_muted); font-size: .82em; font-weight: 500 }
.sc-threads > .sc-heading { color: inherit; font-size: 1em; font-weight: 600 }
.sc-thread[data-unread] > .sc-open { grid-template-columns: minmax(0, 1fr) auto; align-items: center; column-gap: 8px }
.sc-thread[data-unread] > .sc-open::after { grid-area: 1 / 2 / 3; background: var(--sc-unread, #d92d20) }
.sc-thread:is([data-current], [data-unread]) .sc-line { font-weight: 600 }
.sc-open { margin-inline-end: 8px; padding: 8px; border: 0; border-radius: inherit; background: none; color: inherit; font: inherit; cursor: pointer }

.sc-compose { flex-wrap: wrap }
.sc-picker { display: none }
.sc-uploads { display: grid; grid-template-columns: 100%; gap: 4px; width: 100%; max-height: 30dvh; padding: 3px; overflow: auto; scrollbar-width: thin }
.sc-uploads > .sc-meta { padding: 0 8px; font-size: .82em }
.sc-files { display: flex; flex-wrap: wrap; justify-content: end; align-items: end; gap: 4px; max-width: calc(100% - 40px) }
.sc-file, .sc-picture { max-width: 100%; border: 1px solid var(--_line); border-radius: var(--_radius); background: none; color: inherit; font: inherit }
.sc-file { display: flex; align-items: center; gap: 8px; padding: 6px; line-height: 1.3 }
.sc-files .sc-file { padding-inline-end: 12px }
.sc-files > :enabled { cursor: pointer }
.sc-thumb { display: grid; flex: none; place-items: center; width: 36px; height: 36px; border-radius: calc(var(--_radius) * .6); background: var(--_fill); color: var(--_muted); object-fit: cover }
.sc-picture { padding: 0; overflow: hidden }
.sc-image { display: block; min-width: 50px; max-width: 100%; height: 140px; object-fit: cover }
[data-kind="assistant"] > .sc-files { justify-content: start; max-width: 100% }
[data-kind="assistant"] .sc-image { height: auto; max-height: 360px; object-fit: contain }
.sc-progress { display: block; width: 100%; height: 4px; margin-block: 5px; overflow: hidden; border: 0; border-radius: 2px; background: var(--_line); appearance: none }
.sc-progress::-webkit-progress-bar { background: none }
.sc-progress::-webkit-progress-value { background: var(--_accent); transition: width .25s }
.sc-progress::-moz-progress-bar { background: var(--_accent) }
.sc-drop {
  position: absolute; z-index: 1; inset: 8px; display: grid; place-items: center; padding: 16px; pointer-events: none; text-align: center;
  border: 2px dashed var(--_muted); border-radius: var(--_radius); background: color-mix(in srgb, var(--_background) 94%, transparent);
}
.sc-composer:not(.sc-body *) { position: relative }

.sc-form { display: grid; grid-template-columns: 100%; gap: 10px }
.sc-form .sc-button { margin-top: 2px }
.sc-asker { margin-block: -6px -10px; margin-inline-end: -6px }
.sc-question { white-space: pre-wrap }
.sc-url { overflow-wrap: anywhere; color: var(--_muted); font-size: .9em }
.sc-url b { color: var(--_text) }
a.sc-button { color: inherit; overflow-wrap: anywhere; text-align: center; text-decoration: none }
.sc-label { display: block; padding: 0; font-weight: 500 }
.sc-label .sc-meta { font-weight: 400 }
.sc-set { min-width: 0; margin: 0; padding: 0; border: 0 }
.sc-choice { display: flex; align-items: center; gap: 8px; min-height: 28px }
.sc-tick { flex: none; width: 16px; height: 16px; margin: 0; accent-color: var(--_accent) }
.sc-tick:focus-visible { outline-offset: 2px }
.sc-control {
  display: block; width: 100%; min-height: 36px; margin: 4px 0 0; padding: 6px 10px; resize: vertical;
  border: 1px solid color-mix(in srgb, var(--_text) 30%, var(--_background)); border-radius: calc(var(--_radius) * .7);
  background: var(--_background); color: inherit; font: inherit;
}
.sc-control[aria-invalid=true] { border-color: var(--_danger) }

@media (hover: hover) {
  :is(.sc-item:not([data-state=queued]) .sc-mine, .sc-thread):not(:hover, :focus-within) .sc-actions { opacity: 0 }
  /* Until they show, a title has the room of the buttons too. */
  .sc-thread:not(:hover, :focus-within) .sc-actions { position: relative; margin-inline-start: -50px }
}
${layoutCss}
@media (prefers-reduced-motion) {
  .sc-panel, .sc-working, .sc-icon[data-icon] { animation: none }
}
@media (pointer: coarse) {
  .sc-input, .sc-draft, .sc-control { font-size: 16px }
  .sc-round { width: 40px; height: 40px }
  .sc-input, .sc-button, .sc-item > .sc-button, .sc-item > .sc-buttons > .sc-button { padding-block: 9px }
  :is(.sc-actions, .sc-caption, .sc-asker) .sc-round { width: 36px; height: 36px }
  .sc-mine .sc-actions { margin-bottom: 1px }
  .sc-choice { min-height: 36px }
}
@media (forced-colors) {
  .sc-said, .sc-round[aria-pressed=true], .sc-thread[data-current] { border: 1px solid }
}
`;
