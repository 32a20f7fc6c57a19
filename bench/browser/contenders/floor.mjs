// No React and no Markdown: each delta is appended as plain text.
export const selectors = { message: ".message", answer: ".assistant" };

let messages;

function add(role, text) {
  const fields = { className: `message ${role}`, textContent: text };
  return messages.appendChild(Object.assign(document.createElement("div"), fields));
}

export function mount(element, { history }) {
  element.innerHTML = '<div role="log" class="log"><div></div></div>';
  messages = element.querySelector(".log > div");
  for (const { role, text } of history) add(role, text);
}

export async function ask(question) {
  add("user", question);
  const text = add("assistant", "").appendChild(new Text());
  const { body } = await fetch("/answer");
  for await (const delta of body.pipeThrough(new TextDecoderStream())) text.appendData(delta);
}
