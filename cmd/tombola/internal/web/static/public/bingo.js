// The bingo components that the host's page, the projector and the guests' page share.
/** @import { Board, Pattern, Prize, PrizeDraft, Ticket, Win } from "../bingo/types.js" */
import { h } from "./dom.js";
import { capitalize, formatList } from "./format.js";

/**
 * Returns the column letter of number in 75-ball bingo, and otherwise "".
 * @param {Board} board
 * @param {number} number
 * @returns {string}
 */
export const getColumnLetter = (board, number) => (board.rules === "75" ? "BINGO"[Math.floor((number - 1) / 15)] : "");

/**
 * Returns the CSS class of a ball's colour, which is decorative and follows its column.
 * @param {Board} board
 * @param {number} number
 * @returns {string}
 */
const getHueClass = (board, number) =>
  `hue${board.rules === "75" ? Math.floor((number - 1) / 15) : Math.floor(Math.min(number, board.deck - 1) / 10) % 5}`;

/**
 * Renders a ball, or a placeholder if number is undefined.
 * @param {Board} board
 * @param {number | undefined} number
 * @param {string | number} [key] a new key restarts the animation
 * @returns {HTMLElement}
 */
export function renderBall(board, number, key = number) {
  if (!number) return h(".ball.none", { key: "none" }, h("span", h("b", "–")));
  const letter = getColumnLetter(board, number);
  return h(".ball", { key, class: [getHueClass(board, number), number > 99 && "wide"] }, h("span", letter && h("i", letter), h("b", number)));
}

/**
 * Renders up to maxCount calls before the last one, newest first.
 * @param {Board} board
 * @param {number} maxCount
 * @returns {HTMLElement}
 */
export const renderPreviousCalls = (board, maxCount) =>
  h("ol.earlier", { "aria-label": "Earlier calls, the latest first" },
    board.balls.slice(-maxCount - 1, -1).reverse().map((number) => h("li", renderBall(board, number, "earlier"))));

/**
 * Renders a grid of all numbers, with the called ones highlighted.
 * @param {Board} board
 * @returns {HTMLElement}
 */
export function renderCallsBoard(board) {
  const calledNumbers = new Set(board.balls);
  const hasLetters = board.rules === "75";
  const numbersPerRow = hasLetters ? 8 : Math.ceil(Math.sqrt(board.deck) / 5) * 5;
  const cells = [];
  for (let number = 1; number <= board.deck; number++) {
    if (hasLetters && number % 15 === 1) cells.push(h("b.letter", getColumnLetter(board, number)));
    cells.push(h("span", { class: number === board.balls.at(-1) ? "called last" : calledNumbers.has(number) && "called" }, number));
    if (hasLetters && number % 15 === 0) cells.push(h("i")); // pads a letter's 15 numbers to two rows of 8
  }
  const style = {
    "--across": numbersPerRow + Number(hasLetters),
    "--down": Math.ceil(board.deck / numbersPerRow),
    "--digits": Math.max(2, String(board.deck - 1).length),
  };
  return h(".calls-board", { style, role: "img", "aria-label": `Called so far: ${board.balls.join(", ") || "nothing"}` }, cells);
}

/**
 * Reports whether the bit of the cell index is set in mask.
 * @param {number} mask
 * @param {number} cell
 * @returns {boolean}
 */
export const isInMask = (mask, cell) => ((mask >> cell) & 1) === 1;

/**
 * Renders a ticket.
 * @param {Board} board
 * @param {Ticket} ticket
 * @param {object} [options]
 * @param {(number: number) => boolean} [options.isMarked] by default, whether number was called
 * @param {(number: number) => void} [options.onToggle] if set, the numbers are buttons
 * @param {number[]} [options.winningCells] the indexes of the cells to outline
 * @returns {HTMLElement}
 */
export function renderTicket(board, ticket, { isMarked, onToggle, winningCells = [] } = {}) {
  /** Reports whether number was called. @type {(number: number) => boolean} */
  const isCalled = (number) => board.balls.includes(number);
  isMarked ??= isCalled;
  /** Renders the cell at index. @type {(index: number) => HTMLElement} */
  const renderCell = (index) => {
    const number = ticket[index];
    const winningClass = winningCells.includes(index) && "winning";
    if (!number) return board.rules === "75" ? h("span.free", { class: winningClass }, "★") : h("span.blank");
    const classes = [isMarked(number) && (isCalled(number) ? "marked" : "astray"), winningClass];
    return onToggle
      ? h("button", { class: classes, "aria-pressed": isMarked(number), onclick: () => onToggle(number) }, h("b", number))
      : h("span", { class: classes }, h("b", number), isMarked(number) && h("span.unseen", " marked"));
  };
  return h(".ticket", { class: `rules${board.rules}`, style: { "--across": board.columns } },
    board.rules === "75" ? [..."BINGO"].map((letter) => h("b.letter", letter)) : [],
    Array.from({ length: Math.ceil(ticket.length / board.columns) * board.columns }, (_, index) => renderCell(index)));
}

/**
 * Renders one alternative of pattern as a small grid. Classic bingo has no diagram.
 * @param {Board} board
 * @param {Pattern} pattern
 * @param {number} [maskIndex] taken modulo the number of alternatives
 * @returns {HTMLElement | null}
 */
export function renderPatternDiagram(board, pattern, maskIndex = 0) {
  if (board.rules === "classic") return null;
  const masks = pattern.numbers_in_row ? [0, 1, 2].map((row) => (2 ** pattern.numbers_in_row - 1) << (9 * row)) : pattern.masks ?? [-1];
  const mask = masks[maskIndex % masks.length];
  return h(".diagram", { style: { "--across": board.columns }, "aria-hidden": true },
    Array.from({ length: board.rules === "75" ? 25 : 27 }, (_, cell) => h("i", { class: isInMask(mask, cell) && "on" })));
}

/**
 * Formats the number of a pattern's alternatives, or returns false if it has only one.
 * @param {Pattern} pattern
 * @returns {string | false}
 */
export const formatAlternativeCount = ({ masks }) => masks?.length > 1 && `any of ${masks.length} ways`;

/**
 * Formats a call's index as "3rd call", which cannot be mistaken for a ball's number.
 * @param {number} index 1-based
 * @returns {string}
 */
export function formatCallOrdinal(index) {
  const category = new Intl.PluralRules("en", { type: "ordinal" }).select(index);
  return `${index}${{ one: "st", two: "nd", few: "rd" }[category] ?? "th"} call`;
}

/**
 * Returns the prize that is being played for, if any.
 * @param {Board} board
 * @returns {Prize | undefined}
 */
export const getOpenPrize = (board) => board.prizes[board.open_prize];

/**
 * Lists the prizes that were won on the last ball.
 * @param {Board} board
 * @returns {Prize[]}
 */
export const listLastBallPrizes = (board) => board.last_ball_prizes.map((index) => board.prizes[index]);

/**
 * Returns board as the room may see it: without the wins of the last ball while they are held.
 * @template {Board} T
 * @param {T} board
 * @returns {T}
 */
export function concealHeldWins(board) {
  if (!board.held) return board;
  const prizes = board.prizes.map((prize, index) =>
    (board.last_ball_prizes.includes(index) ? { ...prize, ball: 0, winners: [], tickets: [], has_jackpot: false } : prize));
  return { ...board, prizes, last_ball_prizes: [], open_prize: prizes.findIndex((prize) => !prize.ball) };
}

/**
 * Formats each pass-over of a round, and its cancellation, as sentences.
 * @param {{prizes: Prize[], cancel_reason?: string}} round
 * @returns {string[]}
 */
export function formatAnnotations({ prizes, cancel_reason }) {
  const sentences = prizes.filter((prize) => prize.passed_over?.length > 0).map((prize) =>
    `Passed over for ${prize.pattern.name}: ${formatList([...new Set(prize.passed_over.map(({ name, convicted }) => name + (convicted ? " (caught cheating)" : "")))])}.`);
  if (!cancel_reason) return sentences;
  const deckWins = prizes.filter((prize) => prize.deck_win).map((prize) => `${capitalize(prize.pattern.name)} would have gone to ${formatNames(prize.deck_win.winners)}.`);
  return [...sentences, [`The host cancelled this round (${cancel_reason}). No prize is awarded.`, ...deckWins].join(" ")];
}

/**
 * Formats a prize's pattern and award.
 * @param {PrizeDraft} prize
 * @returns {string}
 */
export const formatPrizeName = (prize) => capitalize(prize.pattern.name) + (prize.award ? `: ${prize.award}` : "") +
  (prize.has_jackpot ? `, with the jackpot (${prize.jackpot})` : "");

/**
 * Formats names as a list of at most maxCount items, the last of which may be "N others".
 * @param {string[]} names
 * @param {number} [maxCount]
 * @returns {string}
 */
export const formatNames = (names, maxCount = 8) =>
  formatList(names.length > maxCount ? [...names.slice(0, maxCount - 1), `${names.length - maxCount + 1} others`] : names);

/**
 * Formats the winners of prize, and whether they share it.
 * @param {Prize} prize
 * @returns {string}
 */
export const formatWinners = (prize) => formatNames(prize.winners) + (prize.winners.length > 1 ? " share it" : "");

/**
 * Renders the round's prizes with their winners.
 * @param {Board} board
 * @returns {HTMLElement}
 */
export function renderPrizeList(board) {
  const openPrize = getOpenPrize(board);
  return h("ul.prizes", board.prizes.map((prize) =>
    h("li", { class: prize.ball ? "won" : prize === openPrize && "now" },
      renderPatternDiagram(board, prize.pattern, board.balls.length),
      h(".grow", h("b", formatPrizeName(prize)),
        prize.ball ? h("p", `✓ ${formatWinners(prize)}, on the ${formatCallOrdinal(prize.ball)}`) : prize === openPrize && h("p", "Playing for this now")))));
}

/**
 * Formats a win's round, prize and call, without a final full stop.
 * @param {Win} win
 * @returns {string}
 */
export const formatWin = (win) =>
  `Round ${win.round}, ${win.pattern}${win.award ? `: ${win.award}` : ""}. Won with number ${win.number}, the ${formatCallOrdinal(win.ball)}` +
  (win.shared ? `, shared with ${win.shared} other${win.shared > 1 ? "s" : ""}` : "");

/**
 * Renders a draw code, which can wrap only in the middle.
 * @param {string} code
 * @returns {HTMLElement}
 */
export function renderDrawCode(code) {
  const middle = Math.ceil(code.length / 2);
  return h("code.draw-code", h("span", code.slice(0, middle)), h("span", code.slice(middle)));
}
