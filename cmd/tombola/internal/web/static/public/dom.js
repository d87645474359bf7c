// Views are functions that return elements. patchChildren updates the document to match
// their result and reuses existing elements, so focus and typed text are preserved.
// Therefore an event handler must use event.currentTarget, never an element that its view
// created, and a control's value attribute is only its initial value until its key changes.

/**
 * Anything that can be rendered, or a nested array of it. null, undefined and false become
 * placeholder comments, so the indexes of their siblings are stable.
 * @typedef {Node | string | number | false | null | undefined | any[]} Content
 */

/** @typedef {Record<string, any>} Attributes */

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "rect", "line", "polygon", "text"]);

/**
 * Creates an element, in hyperscript notation: h("button.primary", {onclick}, "text").
 * Strings become text nodes, never markup.
 * @param {string} selector a tag (default div), then classes, separated by dots
 * @param {...(Attributes | Content)} children optionally preceded by attributes, in which
 *   style is an object, class is a string, an array or false, and key identifies the element
 * @returns {any} an HTML or SVG element, depending on the tag
 */
export function h(selector, ...children) {
  const [tag, ...selectorClasses] = selector.split(".");
  /** @type {any} */
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag || "div");
  const hasAttributes = children[0]?.constructor === Object;
  const { class: extraClasses, style, ...attributes } = /** @type {Attributes} */ (hasAttributes ? children[0] : {});
  const className = [selectorClasses, extraClasses].flat().filter(Boolean).join(" ");
  if (className) element.setAttribute("class", className);
  for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  element.handlerNames = [];
  for (const [name, value] of Object.entries(attributes)) {
    const isAria = name.startsWith("aria-");
    if (name.startsWith("on")) {
      element[name] = value;
      element.handlerNames.push(name);
    } else if (value != null && (value !== false || isAria)) {
      element.setAttribute(name === "key" ? "data-key" : name, value === true && !isAria ? "" : value);
    }
  }
  element.append(...createNodes(/** @type {Content[]} */ (hasAttributes ? children.slice(1) : children)));
  return element;
}

/**
 * Flattens children and converts each to a DOM node.
 * @param {Content[]} children
 * @returns {Node[]}
 */
function createNodes(children) {
  return children.flat(Infinity).map((child) => {
    if (child == null || child === false) return new Comment();
    return child instanceof Node ? child : new Text(child);
  });
}

/**
 * Updates the child nodes of parent to match children. A node is reused if its index, name
 * and key are unchanged.
 * @param {Element} parent
 * @param {...Content} children
 * @returns {void}
 */
export function patchChildren(parent, ...children) {
  /** @type {any[]} elements, texts and comments */
  const newNodes = createNodes(children);
  newNodes.forEach((newNode, index) => {
    /** @type {any} */
    const oldNode = parent.childNodes[index];
    if (!oldNode) parent.append(newNode);
    else if (oldNode.nodeName !== newNode.nodeName || oldNode.dataset?.key !== newNode.dataset?.key) replaceNode(oldNode, newNode);
    else if (oldNode instanceof Element) updateElement(oldNode, newNode);
    else if (oldNode.data !== newNode.data) oldNode.data = newNode.data;
  });
  while (parent.childNodes.length > newNodes.length) parent.lastChild?.remove();
}

/**
 * Replaces oldNode with newNode, which inherits the focus if both are the same kind of control.
 * @param {HTMLElement} oldNode
 * @param {HTMLElement} newNode
 * @returns {void}
 */
function replaceNode(oldNode, newNode) {
  const keepsFocus = oldNode === document.activeElement && oldNode.matches("input, select") && oldNode.nodeName === newNode.nodeName;
  oldNode.replaceWith(newNode);
  if (keepsFocus) newNode.focus();
}

/**
 * Copies the attributes, event handlers and children of source to target. The attribute
 * "open" is never removed, because the user sets it on a details element.
 * @param {Element & Attributes} target
 * @param {Element & Attributes} source
 * @returns {void}
 */
function updateElement(target, source) {
  for (const name of target.getAttributeNames()) {
    if (!source.hasAttribute(name) && name !== "open") target.removeAttribute(name);
  }
  for (const { name, value } of source.attributes) {
    if (target.getAttribute(name) === value) continue;
    if (name === "style") target.style.cssText = source.style.cssText;
    else target.setAttribute(name, value);
  }
  for (const name of [...(target.handlerNames ?? []), ...source.handlerNames]) target[name] = source[name];
  target.handlerNames = source.handlerNames;
  patchChildren(target, [...source.childNodes]);
}

/**
 * Renders a form control with a label above it and an optional hint below it.
 * @param {string} label
 * @param {Element} control
 * @param {string} [hint]
 * @returns {HTMLElement}
 */
export const renderField = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

/**
 * Renders a labelled checkbox.
 * @param {string} label
 * @param {Attributes} attributes of the input element
 * @returns {HTMLElement}
 */
export const renderCheckbox = (label, attributes) => h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));

/**
 * Renders a select element.
 * @param {Attributes} attributes
 * @param {(string | number)[][]} options pairs of value and label
 * @param {string | number} selectedValue
 * @returns {HTMLElement}
 */
export const renderSelect = (attributes, options, selectedValue) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: String(value) === String(selectedValue) }, label)));

/**
 * Creates a submit handler that passes a form's values to callback. The value of a checkbox
 * is "true" or "false".
 * @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} callback
 * @returns {(event: SubmitEvent) => void}
 */
export const createSubmitHandler = (callback) => (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.currentTarget);
  const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
  /** @type {NodeListOf<HTMLInputElement>} */
  const checkboxes = form.querySelectorAll("[type=checkbox][name]");
  for (const checkbox of checkboxes) values[checkbox.name] = String(checkbox.checked);
  callback(values, form);
};

/**
 * Removes the current toast, if there is one.
 * @returns {void}
 */
export const dismissToast = () => document.querySelector(".toast")?.remove();

/**
 * Shows text until the user dismisses it, or until a timeout that grows with its length.
 * @param {string} text
 * @returns {void}
 */
export function showToast(text) {
  dismissToast();
  const toast = h(".toast", { role: "alert" }, h("span", text), h("button", { onclick: () => toast.remove() }, "OK"));
  document.body.append(toast);
  setTimeout(() => toast.remove(), 6000 + 80 * text.length);
}

/**
 * Shows a modal confirmation dialog. The cancel button has the focus, so that no single key
 * press confirms.
 * @param {string} question
 * @param {string} detail
 * @param {string} confirmLabel
 * @returns {Promise<boolean>} whether the user confirmed
 */
export function requestConfirmation(question, detail, confirmLabel) {
  return new Promise((resolve) => {
    const dialog = h("dialog.card",
      h("h2", question), h("p", detail),
      h(".row",
        h("button", { autofocus: true, onclick: () => dialog.close() }, "No, go back"),
        h("button.primary", { onclick: () => dialog.close("yes") }, confirmLabel)));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}
