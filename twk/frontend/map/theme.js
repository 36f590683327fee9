// The host page's colors and font.

/** @import { Theme } from "./types.js" */

/** @param {string} color A computed CSS color. */
const parseChannels = (color) => (color.match(/[\d.]+/g) ?? []).map(Number);

/**
 * @param {string} color A computed CSS color.
 * @param {number} opacity
 */
export function applyOpacity(color, opacity) {
  const [red, green, blue] = parseChannels(color);
  return `rgba(${red},${green},${blue},${opacity})`;
}

/**
 * Derive the theme from an element's computed style. Light text implies a dark page.
 * @param {Element} element
 * @returns {Theme}
 */
export function readTheme(element) {
  const style = getComputedStyle(element);
  const isDark = parseChannels(style.color)[1] > 128;
  return {
    ink: style.color,
    paper: style.getPropertyValue("--st-background-color") || (isDark ? "#11161d" : "#ffffff"),
    accent: style.getPropertyValue("--st-primary-color") || "#2f8fdb",
    faint: applyOpacity(style.color, 0.12),
    font: style.fontFamily,
    isDark,
  };
}
