export const spec = (name, more = {}) => ({
  name,
  description: name,
  input: { type: "object" },
  approval: false,
  ...more,
});

const add = (tag, fields) => document.body.appendChild(Object.assign(document.createElement(tag), fields));

/** The ways in which a handler can leave its document. */
export const fullLoads = {
  "location.href": (href) => void Object.assign(location, { href }),
  "form.submit()": (action) => add("form", { action, method: "post" }).submit(),
  "a link's click": (href) => add("a", { href }).click(),
  "history.back()": () => history.back(),
};
