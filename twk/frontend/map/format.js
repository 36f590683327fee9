// Number formatting.

/**
 * @param {number} count
 * @param {string} noun The singular form.
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {number} [digits] The maximum number of significant digits.
 */
export function formatNumber(value, digits = 4) {
  return value.toLocaleString("en", { maximumSignificantDigits: digits });
}

/** @param {number} fraction */
export function formatPercent(fraction) {
  if (fraction > 0 && fraction < 1e-4) return "under 0.01%";
  return `${formatNumber(100 * fraction, fraction < 0.1 ? 2 : 3)}%`;
}

/**
 * @param {string} text
 * @param {number} maxLength
 */
export function truncateText(text, maxLength) {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
}
