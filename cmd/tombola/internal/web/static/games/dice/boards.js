// The boards on which a player selects a wager: dice, roulette and slots.
/** @import { Bet, DiceState, GameName, Wager } from "./types.js" */
import { h } from "../../public/dom.js";
import { capitalize } from "../../public/format.js";

/**
 * @typedef {object} BoardProps
 * @property {DiceState} state
 * @property {Map<string, Wager>} wagers all wagers, by name
 * @property {Wager} selectedWager
 * @property {(name: string) => void} selectWager
 * @property {Bet | undefined} lastBet the player's last bet on this board
 */

const EVEN_MONEY_WAGERS = ["low", "even", "red", "black", "odd", "high"];
const WAGER_LABELS = { low: "1–18", high: "19–36", "dozen 1": "1st 12", "dozen 2": "2nd 12", "dozen 3": "3rd 12", "column 1": "2:1", "column 2": "2:1", "column 3": "2:1" };
const LEAF_COLOUR = "#2e7d3b";

/**
 * Returns the colour of a roulette number.
 * @param {number} number
 * @param {Map<string, Wager>} wagers
 * @returns {"green" | "red" | "black"}
 */
const getPocketColour = (number, wagers) => (number === 0 ? "green" : wagers.get("red").numbers.includes(number) ? "red" : "black");

/**
 * Returns the CSS grid row of a roulette number from 1 to 36.
 * @param {number} number
 * @returns {number}
 */
const getGridRow = (number) => 2 * Math.ceil(number / 3) + 2;

/**
 * Returns the CSS grid column of a roulette number from 1 to 36.
 * @param {number} number
 * @returns {number}
 */
const getGridColumn = (number) => 2 * ((number - 1) % 3) + 4;

/**
 * Computes the arithmetic mean.
 * @param {number[]} values not empty
 * @returns {number}
 */
const computeMean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/**
 * Computes the CSS grid area of a roulette wager. The numbers form 12 rows of 3, with a narrow
 * track between adjacent ones, so an inside bet is at the mean position of its numbers. The
 * stylesheet rotates the grid to fit the viewport.
 * @param {Wager} wager
 * @returns {[row: number, rowSpan: number, column: number, columnSpan: number]}
 */
function computeGridArea({ name, numbers }) {
  const [kind] = name.split(" ");
  const nonZeroNumbers = numbers.filter(Boolean);
  if (nonZeroNumbers.length === 0) return [2, 1, 4, 5];
  if (kind === "column") return [28, 1, getGridColumn(nonZeroNumbers[0]), 1];
  if (kind === "dozen") return [getGridRow(nonZeroNumbers[0]), 7, 2, 1];
  if (EVEN_MONEY_WAGERS.includes(kind)) return [4 + 4 * EVEN_MONEY_WAGERS.indexOf(kind), 3, 1, 1];
  const columns = nonZeroNumbers.map(getGridColumn);
  return [numbers[0] === 0 ? 3 : computeMean(nonZeroNumbers.map(getGridRow)), 1, new Set(columns).size === 3 ? 3 : computeMean(columns), 1];
}

/**
 * Returns a roulette wager's sort key in the tab order: outside bets, then inside bets by size.
 * @param {Wager} wager
 * @returns {number}
 */
const getTabOrder = ({ numbers }) => (numbers.length > 6 ? 0 : numbers.length);

/**
 * Renders the roulette layout, with a button for each wager.
 * @param {BoardProps} props
 * @returns {HTMLElement}
 */
function renderRouletteBoard({ wagers, selectedWager, selectWager, lastBet }) {
  /** Renders the button of wager. @type {(wager: Wager) => HTMLElement} */
  const renderWagerButton = (wager) => {
    const [row, rowSpan, column, columnSpan] = computeGridArea(wager);
    const [number] = wager.numbers;
    const numberCount = wager.numbers.length;
    const classes = numberCount === 1 ? ["pocket", getPocketColour(number, wagers), selectedWager.numbers.includes(number) && "covered", lastBet?.draws[0] === number && "hit"]
      : numberCount <= 6 ? ["between"] : ["outside", rowSpan > 1 && "long", (wager.name === "red" || wager.name === "black") && wager.name];
    return h("button", {
      class: classes, style: { "--r": row, "--rs": rowSpan, "--c": column, "--cs": columnSpan }, title: wager.name, "data-wager": wager.name,
      "aria-label": wager.name, "aria-pressed": wager === selectedWager, onclick: () => selectWager(wager.name),
    }, h("span", numberCount === 1 ? number : numberCount > 6 && (WAGER_LABELS[wager.name] ?? capitalize(wager.name))));
  };
  const rouletteWagers = [...wagers.values()].filter((wager) => wager.game === "roulette").sort((a, b) => getTabOrder(a) - getTabOrder(b));
  return h(".board", { key: "roulette" }, h(".layout", rouletteWagers.map(renderWagerButton)), h("p.hint", "Choose a number, or a dot for the numbers that it touches."));
}

/**
 * Renders the slider for the roll-under target, and a grid of the 100 possible rolls.
 * @param {BoardProps} props
 * @returns {HTMLElement}
 */
function renderDiceBoard({ wagers, selectedWager, selectWager, lastBet }) {
  /** Moves the slider to target, and selects that wager if it exists. @type {(target: number | string) => void} */
  const selectTarget = (target) => {
    if (!wagers.has(`under ${target}`)) return;
    document.getElementById("under").value = target;
    selectWager(`under ${target}`);
  };
  const rolls = Array.from({ length: 100 }, (_, index) => index + 1);
  return h(".board", { key: "dice" },
    h("label.target", { for: "under" }, "Roll under ", h("b", selectedWager.under), h("span", `${selectedWager.under - 1} of 100 rolls win`)),
    h("input", { id: "under", type: "range", min: 2, max: 100, value: selectedWager.under, oninput: ({ currentTarget }) => selectTarget(currentTarget.value) }),
    h(".hundred", { "aria-hidden": true }, rolls.map((roll) =>
      h("span", { class: [roll < selectedWager.under && "wins", lastBet?.draws[0] === roll && "hit"], onclick: () => selectTarget(roll) }, roll))));
}

/**
 * Renders an SVG path.
 * @param {string} pathData
 * @param {string} fill
 * @param {string} [stroke]
 * @returns {SVGElement}
 */
const renderPath = (pathData, fill, stroke = "none") => h("path", { d: pathData, fill, stroke, "stroke-width": 2.5, "stroke-linecap": "round" });

/**
 * Renders an SVG circle with its center at cx, cy.
 * @param {number} cx
 * @param {number} cy
 * @param {number} radius
 * @param {string} fill
 * @returns {SVGElement}
 */
const renderCircle = (cx, cy, radius, fill) => h("circle", { cx, cy, r: radius, fill });

/**
 * The shapes of each slot symbol. They are SVG because not every system has an emoji font.
 * @type {Record<string, () => SVGElement[]>}
 */
const SYMBOL_RENDERERS = {
  cherry: () => [renderPath("M14 30Q18 14 30 6Q29 20 34 29", "none", LEAF_COLOUR), renderPath("M30 6q9-3 13 5q-9 3-13-5", LEAF_COLOUR), renderCircle(13, 34, 9, "#c62828"), renderCircle(34, 35, 9, "#a81c1c")],
  lemon: () => [renderPath("M3 25q2-3 5-4C12 7 36 7 40 21q3 1 5 4q-2 3-5 4C36 43 12 43 8 29q-3-1-5-4", "#f4c613"), renderPath("M15 21q3-5 9-5", "none", "#fff6c9")],
  plum: () => [renderCircle(24, 28, 16, "#6a3a9c"), renderPath("M24 13q-7 13 0 28", "none", "#51277d"), renderPath("M24 13q2-11 15-9q-3 11-15 9", LEAF_COLOUR)],
  bell: () => [renderCircle(24, 40, 5, "#8a5a00"), renderCircle(24, 6, 3, "#8a5a00"), renderPath("M5 38q7-6 7-18a12 13 0 0 1 24 0q0 12 7 18z", "#e69b12")],
  bar: () => [h("rect", { x: 2, y: 13, width: 44, height: 22, rx: 4, fill: "#17263c" }), h("text", { x: 24, y: 30, "text-anchor": "middle", "font-size": 17, "font-weight": 800, fill: "#fff" }, "BAR")],
  seven: () => [renderPath("M9 6h31v7Q27 26 26 43H15Q17 27 29 15H9z", "#c62828", "#7c1212")],
};

/**
 * Renders the slot symbol name.
 * @param {string} name
 * @returns {SVGElement}
 */
const renderSymbol = (name) => h("svg.symbol", { key: name, viewBox: "0 0 48 48", role: "img", "aria-label": name }, SYMBOL_RENDERERS[name]());

/**
 * Renders the slot machine's reels and its pay table.
 * @param {BoardProps} props
 * @returns {HTMLElement}
 */
function renderSlotsBoard({ state, lastBet }) {
  const reelSymbols = lastBet?.outcome.split(" ") ?? ["cherry", "seven", "bell"];
  const payRows = state.pays.slots.map(({ stops, two, three }, index) =>
    h("tr", h("th", { scope: "row" }, renderSymbol(state.symbols[index])), h("td", stops), h("td", two ? `${two}×` : "–"), h("td", `${three}×`)));
  return h(".board.machine", { key: "slots" },
    h(".reels", { key: lastBet?.index ?? 0, class: lastBet && "spun" }, reelSymbols.map((name) => h(".reel", renderSymbol(name)))),
    h("table", h("thead", h("tr", ["", "On a reel", "Two", "Three"].map((text) => h("th", { scope: "col" }, text)))), h("tbody", payRows.reverse())));
}

/** @type {Record<GameName, (props: BoardProps) => HTMLElement>} */
export const BOARD_RENDERERS = { dice: renderDiceBoard, roulette: renderRouletteBoard, slots: renderSlotsBoard };

/**
 * Renders the outcome of bet: a roll, a roulette number, three symbols, or a forfeit.
 * @param {Bet} bet
 * @param {Map<string, Wager>} wagers
 * @returns {HTMLElement}
 */
export function renderOutcome(bet, wagers) {
  if (bet.forfeit) return h("span.face.forfeit", "Forfeit");
  if (bet.game === "slots") return h("span.face.three", bet.outcome.split(" ").map(renderSymbol));
  const [number] = bet.draws;
  return bet.game === "dice" ? h("span.face.die", number) : h("span.face.number", { class: getPocketColour(number, wagers), title: bet.outcome }, number);
}
