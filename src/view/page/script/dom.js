// Builds elements. Text only ever goes in as text.

/** @typedef {Node | string | false | null | undefined} Child What is false or absent is left out. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function el(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @param {string} selector
 * @param {ParentNode} parent
 */
export function one(selector, parent = document) {
  const element = parent.querySelector(selector);
  if (element instanceof HTMLElement) return element;
  throw new Error(`the page has no ${selector}`);
}

/**
 * @param {string} className
 * @param {string} id Finds the button again, to give it back the focus after it was drawn anew.
 * @param {() => void} press
 * @param {Child[]} children
 */
export function button(className, id, press, ...children) {
  const element = el("button", className, ...children);
  element.dataset.focus = id;
  element.addEventListener("click", press);
  return element;
}

/**
 * A row of buttons of which one is pressed. A single choice is none.
 * @param {string} label
 * @param {string[][]} options Each an id and a title.
 * @param {string | undefined} chosen
 * @param {(id: string) => void} choose
 */
export function choices(label, options, chosen, choose) {
  const group = el("div", "choices");
  [group.role, group.ariaLabel, group.hidden] = ["group", label, options.length < 2];
  for (const [id, title] of options) {
    const option = button("", `${label} ${id}`, () => choose(id), title);
    option.ariaPressed = String(id === chosen);
    group.append(option);
  }
  return group;
}

/**
 * @param {string} title
 * @param {string} period
 */
export function heading(title, period) {
  return el("div", "", el("h2", "", title), el("p", "small period", period));
}

/**
 * @param {HTMLElement} element
 * @param {string | undefined} colour
 */
export function painted(element, colour) {
  if (colour) element.style.setProperty("--colour", colour);
  return element;
}

/** @param {number} share From 0 to 1. */
export function shareBar(share) {
  const bar = el("span", "bar");
  bar.style.setProperty("--share", `${Math.min(100, 100 * share || 0)}%`);
  return bar;
}

/**
 * Draws anew, and keeps the focus where it was and the anchor where it was on the screen.
 * @param {Element | null | undefined} anchor
 * @param {() => void} draw
 */
export function keepingPlace(anchor, draw) {
  const focused = document.activeElement;
  const panel = focused?.closest("main > *, .panel");
  const top = anchor?.getBoundingClientRect().top ?? 0;
  draw();
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
  if (focused instanceof HTMLElement && !focused.isConnected && panel instanceof HTMLElement) {
    const same = panel.querySelector(`[data-focus="${CSS.escape(focused.dataset.focus ?? "")}"]`);
    panel.tabIndex = -1;
    (same instanceof HTMLElement ? same : panel).focus({ preventScroll: true });
  }
}
