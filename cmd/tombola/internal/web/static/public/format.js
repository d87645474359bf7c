// Formatting of English text.

/**
 * Formats a count with its noun, such as "1 seat" or "1,000 seats".
 * @param {number} count
 * @param {string} noun singular
 * @returns {string}
 */
export const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Converts the first character of text to upper case.
 * @param {string} text
 * @returns {string}
 */
export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * Trims and capitalizes text, and appends a full stop if it has no final punctuation.
 * @param {string} text
 * @returns {string}
 */
export const formatSentence = (text) => capitalize(text.trim()).replace(/[^.!?]$/, "$&.");

/**
 * Joins items as in "a, b and c".
 * @param {string[]} items
 * @returns {string}
 */
export const formatList = (items) => new Intl.ListFormat("en-GB").format(items);
