// Outside text enters the page only here, and only as text nodes.

const UNKNOWN = "—";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function typed(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/** @param {string} id */
function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes, children = []) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) element.append(child);
  return element;
}

/**
 * Replaces the children. The keyboard stays on the button of the same place.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
function fill(parent, children) {
  const focused = [...parent.children].findIndex((child) => child.contains(document.activeElement));
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
  parent.children[focused]?.querySelector("button")?.focus({ preventScroll: true });
}

/**
 * A list item that is one button.
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @param {() => void} act
 */
function choice(attributes, children, act) {
  const button = make("button", { type: "button", ...attributes }, children);
  button.addEventListener("click", act);
  return make("li", {}, [button]);
}

/** @param {string | null} state */
function stateName(state) {
  return make("b", { "data-state": state ?? "" }, [state ?? UNKNOWN]);
}

/**
 * A file that the build packed into the page.
 * @param {string} id
 */
function packed(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
