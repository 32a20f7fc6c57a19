/** What a person reads of page control. "{}" stands for the page's own name for a control, or for a path. */
export const englishPage = {
  point: "Show “{}”",
  click: "Click “{}”",
  submit: "Submit the form with “{}”",
  fill: "Fill in “{}”",
  fillAndSubmit: "Fill in “{}” and submit it",
  navigate: "Go to {}",
  missing: "Use a control that is not on this page",
  working: "The assistant is using this page",
  stop: "Stop",
};

export type PageWords = typeof englishPage;
