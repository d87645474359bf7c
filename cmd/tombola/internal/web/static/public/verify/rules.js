// Legal tickets and patterns, and the call on which a ticket wins.

/** @typedef {import("./types.js").Format} Format */
/** @typedef {import("./types.js").Pattern} Pattern */

const CENTRE_75 = 12;
const ROW_MASKS_90 = [0x1ff, 0x3fe00, 0x7fc0000];

/**
 * The masks, or the numbers_in_row, of each well-known name.
 * @type {Map<string, number[] | number>}
 */
const RESERVED_PATTERNS = new Map(Object.entries({
  fullticket: 0, blackout: 0, fullhouse: 0, tombola: 0, ambo: 2, terno: 3, quaterna: 4, cinquina: 5,
  oneline: ROW_MASKS_90,
  twolines: [0x3ffff, 0x7fc01ff, 0x7fffe00],
  anyline: [0x1041041, 0x111110, ...[0, 1, 2, 3, 4].flatMap((i) => [0x1f << (5 * i), 0x108421 << i])],
  fourcorners: [0x1100011], x: [0x1151151], plus: [0x427c84], frame: [0x1f8c63f],
  stamp: [0x63, 0x318, 0x318000, 0x18c0000],
  kite: [0x1041063, 0x111318, 0x319110, 0x18c1041],
}));

/** @param {number[]} numbers */
const sortNumbers = (numbers) => [...numbers].sort((a, b) => a - b);

/**
 * Returns the numbers, without blanks, of each row of a 90-ball ticket.
 * @param {number[]} cells
 */
const listRows90 = (cells) => [0, 9, 18].map((start) => cells.slice(start, start + 9).filter(Boolean));

/** @type {(format: Format, cells: number[]) => boolean} */
export function isLegalTicket({ rules, deck }, cells) {
  const numbers = cells.filter(Boolean);
  if (new Set(numbers).size !== numbers.length || numbers.some((n) => n > deck)) return false;
  if (rules === "classic") return cells.length === Math.floor(deck / 4) && numbers.length === cells.length;
  if (rules === "75") return cells.length === 25 && cells.every((n, i) => (i === CENTRE_75 ? n === 0 : Math.ceil(n / 15) === (i % 5) + 1));
  return cells.length === 27 && listRows90(cells).every((row) => row.length === 5) && cells.slice(0, 9).every((top, i) => {
    const column = [top, cells[i + 9], cells[i + 18]].filter(Boolean);
    return column.length > 0 && column.every((n, j) => Math.min(Math.floor(n / 10), 8) === i && (j === 0 || column[j - 1] < n));
  });
}

/** @type {(format: Format, pattern: Pattern) => boolean} */
export function isLegalPattern({ rules }, { name, masks, numbers_in_row }) {
  const foldedName = name.replace(/[ \u00a0\u200c\u200d]/g, "").replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const reserved = RESERVED_PATTERNS.get(foldedName);
  if (typeof reserved === "number" && (masks.length > 0 || numbers_in_row !== reserved)) return false;
  if (Array.isArray(reserved) && sortNumbers(masks).join() !== sortNumbers(reserved).join()) return false;
  if (numbers_in_row > 0) return rules === "90" && numbers_in_row <= 5 && masks.length === 0;
  return masks.length <= 64 && masks.every((mask) => {
    if (rules === "75") return mask < 2 ** 25 && (mask & ~(1 << CENTRE_75)) !== 0;
    return rules === "90" && mask > 0 && mask < 2 ** 27 && ROW_MASKS_90.every((row) => [0, row].includes(mask & row));
  });
}

/**
 * Returns the call, from 1, on which a legal ticket first completes a legal pattern.
 * @param {number[]} cellCalls for each cell, the call of its number, or 0 for a blank
 * @param {Pattern} pattern
 */
export function findWinningCall(cellCalls, { masks, numbers_in_row }) {
  if (numbers_in_row > 0) return Math.min(...listRows90(cellCalls).map((row) => sortNumbers(row)[numbers_in_row - 1]));
  if (masks.length === 0) return Math.max(...cellCalls);
  return Math.min(...masks.map((mask) => cellCalls.reduce((last, call, i) => ((mask >> i) & 1 && call > last ? call : last), 0)));
}

/**
 * Finds the first win from firstCall on, or one at Infinity.
 * @param {Pattern} pattern
 * @param {{numbers: number[]}[]} tickets
 * @param {number[]} balls
 */
export function* findWin(pattern, tickets, balls, firstCall = 0, skippedIndexes = new Set()) {
  const calls = new Map([0, ...balls].map((number, call) => [number, call]));
  let win = { ball: 0, tickets: /** @type {number[]} */ ([]) };
  for (const [i, { numbers }] of tickets.entries()) {
    if (skippedIndexes.has(i)) continue;
    const ball = Math.max(firstCall, findWinningCall(numbers.map((n) => calls.get(n) ?? Infinity), pattern));
    if (!win.ball || ball < win.ball) win = { ball, tickets: [] };
    if (ball === win.ball) win.tickets.push(i);
    yield;
  }
  return win;
}
