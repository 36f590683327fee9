// DOM construction.

/**
 * Create an element. String children become text nodes, and falsy children are skipped.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | null | undefined | false)} children
 */
export function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/** @param {string} background A CSS color or gradient. */
export function createSwatch(background) {
  const swatch = createElement("span", "twk-rowmap-swatch");
  swatch.style.background = background;
  return swatch;
}

/** @param {string} url */
export async function loadImage(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  return image;
}
