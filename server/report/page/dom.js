// Builds elements. Invariant: a string always becomes a text node, so nothing from a project is ever read as markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes A function is a listener, and a name that starts with `--` is a CSS variable.
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {(Child | Child[])[]} children */
function nodes(children) {
  const present = children.flat().filter((child) => child !== false && child !== null && child !== undefined);
  return present.map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * @param {string} spec A tag and its classes, as in `p.note.small`.
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(spec, attributes = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || undefined, ...attributes }, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Map<string, string>} */
const drawn = new Map();

/**
 * Redraws a section if what it shows has changed, so that a replay or news leaves the reader's place and focus alone.
 * @param {string} id
 * @param {unknown} input A section without input is hidden.
 * @param {() => (Child | Child[])[]} draw
 */
export function section(id, input, draw) {
  const [element, key] = [byId(id), JSON.stringify(input ?? null)];
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  const focused = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  element.hidden = !input;
  element.replaceChildren(...(input ? nodes(draw()) : []));
  const again = [...element.querySelectorAll("[data-key]")].find((it) => it.getAttribute("data-key") === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} aside
 */
export function heading(title, ...aside) {
  return h("div.heading", {}, h("h2", {}, title), h("div.aside", {}, ...aside));
}

/**
 * One of redgreen's sentences, in which code stands between backticks.
 * @param {string} sentence
 */
export function prose(sentence) {
  return sentence.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/**
 * A box that scrolls has to be reachable by keyboard.
 * @param {string} spec
 * @param {string} label
 * @param {(Child | Child[])[]} children
 */
export function scrolling(spec, label, ...children) {
  return h(`${spec}.scrolls`, { tabindex: 0, role: "group", "aria-label": label }, ...children);
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyButton(label, text) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused";
    }
    setTimeout(() => (button.textContent = label), 1500);
  };
  const button = h("button.button", { type: "button", click: copy }, label);
  return button;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  return seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** @param {string} id A test's. */
export function shortName(id) {
  return id.includes("::") ? id.slice(id.indexOf("::") + 2) : id;
}
