// The two implementations of `Surface`: a canvas for the screen, and SVG for export.

/** @import { Box, Style, Surface, TextStyle } from "./types.js" */

/** @implements {Surface} */
export class CanvasSurface {
  /** @type {Style} The values last assigned to the context. */
  #current = {};

  /**
   * Resize and clear `canvas`.
   * @param {HTMLCanvasElement} canvas
   * @param {number} width In CSS pixels.
   * @param {number} height
   * @param {string} font
   */
  constructor(canvas, width, height, font) {
    const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    this.font = font;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.reset();
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  /** @param {Box} box */
  setClip({ left, top, width, height }) {
    this.context.beginPath();
    this.context.rect(left, top, width, height);
    this.context.clip();
  }

  /**
   * Assigning a color parses it, which would be most of the cost of a mark, so unchanged values are skipped.
   * @param {Style} style
   */
  #applyStyle({ fill, stroke, width = 1, alpha = 1, dash }) {
    const { context } = this;
    const current = this.#current;
    if (fill && fill !== current.fill) context.fillStyle = current.fill = fill;
    if (stroke && stroke !== current.stroke) context.strokeStyle = current.stroke = stroke;
    if (dash !== current.dash) context.setLineDash((current.dash = dash) ?? []);
    context.lineWidth = width;
    context.globalAlpha = alpha;
  }

  /** @param {Style} style */
  #paintPath(style) {
    this.#applyStyle(style);
    if (style.fill) {
      this.context.fill();
      this.context.globalAlpha = 1;
    }
    if (style.stroke) this.context.stroke();
  }

  /** @type {Surface["drawRect"]} */
  drawRect(x, y, width, height, style) {
    this.#applyStyle(style);
    if (style.fill) {
      this.context.fillRect(x, y, width, height);
      this.context.globalAlpha = 1;
    }
    if (style.stroke) this.context.strokeRect(x, y, width, height);
  }

  /** @type {Surface["drawEllipse"]} */
  drawEllipse(x, y, radiusX, radiusY, style) {
    this.context.beginPath();
    this.context.ellipse(x, y, radiusX, radiusY, 0, 0, 2 * Math.PI);
    this.#paintPath(style);
  }

  /** @type {Surface["drawLine"]} */
  drawLine(points, style) {
    this.context.beginPath();
    for (let index = 0; index < points.length; index += 2) this.context.lineTo(points[index], points[index + 1]);
    this.#paintPath(style);
  }

  /** @type {Surface["drawText"]} */
  drawText(text, x, y, { size = 12, anchor = "middle", ...style }) {
    const { context } = this;
    this.#applyStyle(style);
    context.font = `${size}px ${this.font}`;
    context.textAlign = anchor === "middle" ? "center" : anchor;
    context.textBaseline = "middle";
    context.lineJoin = "round";
    if (style.stroke) context.strokeText(text, x, y + 1);
    context.fillText(text, x, y + 1);
  }

  /** @type {Surface["drawImage"]} */
  drawImage(image, x, y, width, height, alpha) {
    this.#applyStyle({ alpha });
    this.context.drawImage(image, x, y, width, height);
  }
}

/** @typedef {Record<string, string | number | undefined>} Attributes */

/**
 * @param {string} tag
 * @param {Attributes} attributes Undefined values are skipped.
 */
function createSvgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, typeof value === "number" ? `${+value.toFixed(2)}` : value);
  }
  return element;
}

/** @implements {Surface} */
export class SvgSurface {
  /**
   * @param {number} width
   * @param {number} height
   * @param {string} font
   */
  constructor(width, height, font) {
    this.node = createSvgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": font });
    this.parent = this.node;
  }

  /** @param {Box} box */
  setClip({ left: x, top: y, width, height }) {
    const viewBox = `${x} ${y} ${width} ${height}`;
    this.parent = this.node.appendChild(createSvgElement("svg", { x, y, width, height, viewBox }));
  }

  /**
   * @param {string} tag
   * @param {Attributes} geometry
   * @param {Style} style
   */
  #appendShape(tag, geometry, { fill = "none", stroke, width, alpha, dash }) {
    const opacity = { [fill === "none" ? "stroke-opacity" : "fill-opacity"]: alpha };
    const style = { fill, stroke, "stroke-width": width, "stroke-dasharray": dash?.join(" "), ...opacity };
    return this.parent.appendChild(createSvgElement(tag, { ...geometry, ...style }));
  }

  /** @type {Surface["drawRect"]} */
  drawRect(x, y, width, height, style) {
    this.#appendShape("rect", { x, y, width, height }, style);
  }

  /** @type {Surface["drawEllipse"]} */
  drawEllipse(cx, cy, rx, ry, style) {
    this.#appendShape("ellipse", { cx, cy, rx, ry }, style);
  }

  /** @type {Surface["drawLine"]} */
  drawLine(points, style) {
    this.#appendShape("polyline", { points: points.map((value) => value.toFixed(1)).join(" ") }, style);
  }

  /** @type {(text: string, x: number, y: number, style: TextStyle) => void} */
  drawText(text, x, y, { size = 12, anchor = "middle", ...style }) {
    const alignment = { "text-anchor": anchor, "dominant-baseline": "central", "paint-order": "stroke" };
    this.#appendShape("text", { x, y, "font-size": size, ...alignment }, style).textContent = text;
  }

  /** @type {Surface["drawImage"]} */
  drawImage(image, x, y, width, height, opacity) {
    const href = "src" in image ? image.src : image.toDataURL();
    this.parent.append(createSvgElement("image", { href, x, y, width, height, opacity, preserveAspectRatio: "none" }));
  }
}
