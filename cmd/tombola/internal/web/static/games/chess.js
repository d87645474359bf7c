// The game module of chess; see GameModule in ../types.js.
/** @import { Content } from "../public/dom.js" */
/** @import { Flags, Page, TableState } from "../types.js" */
/** @import { ChessState, ChessVerdict, Colour } from "./chess/types.js" */
import { h, renderField, renderSelect, requestConfirmation } from "../public/dom.js";
import { capitalize, formatSentence } from "../public/format.js";
import { parsePlacement, renderBoard } from "./chess/board.js";
import { COLOUR_NAMES, getPieceColour, renderPiece } from "./chess/pieces.js";

export const title = "Chess";
export const description = "Play one other laptop. Each move is signed, and the result comes with a proof that anyone can check.";
export const allowsWitnesses = true;
export const hasFixedSeats = true;

const MOVE_TIME_OPTIONS = [["10s", "10 seconds"], ["30s", "30 seconds"], ["1m0s", "1 minute"], ["5m0s", "5 minutes"], ["30m0s", "30 minutes"]];
const PIECE_VALUES = { p: 1, n: 3, b: 3, r: 5, q: 9 };

/**
 * This browser's state for one game. reviewIndex is set while an earlier ply is shown.
 * @type {{gameKey?: string, lastIndex?: number, reviewIndex?: number, isFlipped?: boolean, isOfferingDraw?: boolean}}
 */
let viewState = {};
/**
 * The latest state, when it was first rendered, and the seconds that the clock shows.
 * @type {{state?: ChessState, receivedAt?: number, displayedSeconds?: number}}
 */
let clock = {};
/** @type {() => void} */
let renderPage;

/**
 * Renders chess's fields of the lobby's form.
 * @param {Flags} flags the initial values
 * @returns {Content}
 */
export function renderFormFields(flags) {
  const moveTime = flags["move-time"] ?? flags.deadline ?? "5m0s";
  const options = MOVE_TIME_OPTIONS.some(([value]) => value === moveTime) ? MOVE_TIME_OPTIONS : [[moveTime, moveTime], ...MOVE_TIME_OPTIONS];
  return [
    renderField("Time for each move", renderSelect({ name: "move-time" }, options, moveTime), "Colours are drawn by lot. Only witnesses can enforce the time."),
    flags.callers ? renderField("Witnesses", h("input", { name: "witnesses", type: "number", min: 0, max: 62, required: true, value: flags.witnesses ?? 0 }),
      "Laptops on your --callers list, which keep the clock.") : null,
  ];
}

/**
 * Renders the players and the final position of an audited game, if its colours were drawn.
 * @param {ChessVerdict} verdict
 * @returns {Content}
 */
export const renderVerdict = (verdict) =>
  verdict.white && h("p.muted", `${verdict.white} had White and ${verdict.black} Black. Final position: `, h("code", verdict.fen));

/**
 * Applies changes to viewState, and renders the page.
 * @param {typeof viewState} changes
 * @returns {void}
 */
function updateViewState(changes) {
  Object.assign(viewState, changes);
  renderPage();
}

/**
 * Extrapolates the seconds that remain for the current move from the latest state.
 * @returns {number | undefined} undefined if no game is in progress
 */
function computeRemainingSeconds() {
  if (!clock.state?.in_progress) return undefined;
  const elapsedMs = performance.now() - clock.receivedAt;
  return Math.ceil(Math.max(0, clock.state.left - elapsedMs) / 1000);
}

/**
 * Renders the Game tab.
 * @param {ChessState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderGame(state, page) {
  const gameKey = `${page.table.id}/${state.round}`;
  const lastIndex = state.plies.length - 1;
  renderPage = page.render;
  if (viewState.gameKey !== gameKey) viewState = { gameKey };
  if (clock.state !== state) clock = { state, receivedAt: performance.now() };
  clock.displayedSeconds = computeRemainingSeconds();
  if (viewState.lastIndex !== lastIndex) { // a new move ends the review, and scrolls the move list to its end
    Object.assign(viewState, { lastIndex, reviewIndex: undefined });
    requestAnimationFrame(() => document.querySelector(".chess .moves")?.scrollTo(0, 1e6));
  }
  const plyIndex = viewState.reviewIndex ?? lastIndex;
  const bottomColour = viewState.isFlipped ? 1 - state.colour : state.colour;
  /** Posts an action for the current position. @type {(name: string, move?: string) => Promise<any>} */
  const postAction = (name, move) => page.postAction(name, { round: state.round, ply: lastIndex, move });
  /** Posts move, with any draw offer, and resolves to whether it was accepted. @type {(move: string) => Promise<boolean>} */
  const postMove = async (move) => {
    const response = await postAction(viewState.isOfferingDraw ? "offer" : "move", move);
    if (response) updateViewState({ isOfferingDraw: false });
    return Boolean(response);
  };
  return h(".chess",
    h(".arena",
      renderPlayer(state, 1 - bottomColour, plyIndex),
      renderBoard({ ply: state.plies[plyIndex], bottomColour, legalMoves: plyIndex === lastIndex ? state.legal : [], postMove, renderPage }),
      renderPlayer(state, bottomColour, plyIndex)),
    h("section.card.stack.beside",
      h(".standing", { role: "status", class: state.legal.length > 0 && "due" }, renderStatus(state, page.table)),
      state.plays && state.in_progress && !state.conceded ? renderControls(state, postAction) : null,
      state.result && renderDownloadButtons(state, page),
      renderMoveList(state, plyIndex),
      state.before ? h("small", `Game ${state.round} of ${page.table.rounds}. The last one: ${state.before}.`) : null));
}

/**
 * Renders a player's name, material advantage at plyIndex, and clock.
 * @param {ChessState} state
 * @param {Colour} colour
 * @param {number} plyIndex
 * @returns {HTMLElement}
 */
function renderPlayer(state, colour, plyIndex) {
  const pieces = Object.values(parsePlacement(state.plies[plyIndex].fen));
  /** Counts this colour's pieces of a kind, minus the opponent's. @type {(kind: string) => number} */
  const countSurplus = (kind) => pieces.filter((piece) => piece.toLowerCase() === kind).reduce((sum, piece) => sum + (getPieceColour(piece) === colour ? 1 : -1), 0);
  const kinds = Object.keys(PIECE_VALUES);
  const advantage = kinds.reduce((sum, kind) => sum + PIECE_VALUES[kind] * countSurplus(kind), 0);
  const isClockRunning = state.in_progress && state.turn === colour;
  const seconds = isClockRunning ? clock.displayedSeconds : Math.ceil(state.respond / 1000);
  return h(".player",
    h("b", state.nicks[colour] || COLOUR_NAMES[colour]), state.nicks[colour] && h("small", COLOUR_NAMES[colour]),
    h("span.taken", kinds.map((kind) => Array.from({ length: countSurplus(kind) }, () => renderPiece(colour ? kind.toUpperCase() : kind))), advantage > 0 && `+${advantage}`),
    state.in_progress && h("span.clock", { role: "timer", class: isClockRunning && (seconds <= 10 ? "running low" : "running") },
      `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`));
}

/**
 * Renders a heading with a line of detail.
 * @param {string} heading
 * @param {string} detail
 * @returns {Content}
 */
const renderMessage = (heading, detail) => [h("h2", heading), h("p.muted", detail)];

/**
 * Renders the result, or whose turn it is with any check, draw offer or timeout.
 * @param {ChessState} state
 * @param {TableState} table
 * @returns {Content}
 */
function renderStatus(state, table) {
  const { result } = state;
  if (result?.status === "finished") {
    const score = result.result.replaceAll("1/2", "½").replace("-", "–").replace("*", "");
    const outcome = !result.winner ? "Draw" : state.plays && result.winner === table.nick ? "You win" : `${result.winner} wins`;
    return renderMessage(`${score} ${outcome}`, formatSentence(result.how));
  }
  if (result) return renderMessage("No result", formatSentence(result.reason));
  if (!state.in_progress) return renderMessage(state.nicks[0] ? "The last move is made" : "No game yet", `Waiting for ${table.waiting.for}.`);
  if (state.conceded) return renderMessage("You have resigned", `${state.nicks[1 - state.colour]}’s laptop has yet to hear of it.`);
  const notices = [
    state.plies.at(-1).check && "Check.",
    ...state.offered.map((hasOffered, colour) => hasOffered && (state.plays && colour === state.colour ? "You offer a draw." : `${state.nicks[colour]} offers a draw.`)),
    viewState.isOfferingDraw && "Your next move offers a draw.",
    clock.displayedSeconds === 0 && (state.timed ? "Time is up, and the witnesses decide." : "Time is up, but with no witness nobody can claim it."),
  ];
  return renderMessage(state.plays && state.turn === state.colour ? "Your move" : `${state.nicks[state.turn]} to move`,
    notices.filter(Boolean).join(" ") || `${COLOUR_NAMES[state.turn]}’s move ${(state.plies.length + 1) >> 1}.`);
}

/**
 * Renders the button that claims, accepts or offers a draw, whichever applies first.
 * @param {ChessState} state
 * @param {(name: string) => Promise<any>} postAction
 * @returns {HTMLElement}
 */
function renderDrawButton(state, postAction) {
  if (state.claim) return h("button.primary.claim", { title: capitalize(state.claim), onclick: () => postAction("claim") }, "Claim the draw");
  if (state.may_accept) return h("button.primary.accept", { onclick: () => postAction("accept") }, "Accept the draw");
  const isOfferingDraw = Boolean(viewState.isOfferingDraw);
  return h("button.offer", { "aria-pressed": isOfferingDraw, onclick: () => updateViewState({ isOfferingDraw: !isOfferingDraw }) }, "Offer a draw");
}

/**
 * Renders the draw and resign buttons.
 * @param {ChessState} state
 * @param {(name: string) => Promise<any>} postAction
 * @returns {HTMLElement}
 */
function renderControls(state, postAction) {
  /** Resigns, after confirmation. @type {() => Promise<void>} */
  const resignGame = async () => {
    const isConfirmed = await requestConfirmation("Resign this game?", `${state.nicks[1 - state.colour]} wins, and that cannot be taken back.`, "Yes, resign");
    if (isConfirmed) await postAction("resign");
  };
  return h(".row", renderDrawButton(state, postAction), h("button.resign", { onclick: resignGame }, "Resign"));
}

/**
 * Downloads the file that action returns.
 * @param {"pgn" | "settlement"} action
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function downloadFile(action, page) {
  const file = await page.postAction(action);
  if (!file) return;
  const href = URL.createObjectURL(new Blob([file.text]));
  h("a", { href, download: file.name }).click();
  URL.revokeObjectURL(href);
}

/**
 * Renders the buttons that download the PGN and, for a finished game, the settlement.
 * @param {ChessState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderDownloadButtons(state, page) {
  return h(".row", h("button.pgn", { onclick: () => downloadFile("pgn", page) }, "Save PGN"),
    state.result.status === "finished" &&
      h("button.settlement", { title: "A small file that proves the result to anyone", onclick: () => downloadFile("settlement", page) }, "Save the proof"));
}

/**
 * Renders the moves, and the buttons that navigate them and flip the board.
 * @param {ChessState} state
 * @param {number} currentIndex the ply that is on the board
 * @returns {Content}
 */
function renderMoveList(state, currentIndex) {
  const lastIndex = state.plies.length - 1;
  /** Shows the ply at index on the board. @type {(index: number) => void} */
  const showPly = (index) => updateViewState({ reviewIndex: index === lastIndex ? undefined : index });
  /** Renders the ply at index, if it exists. @type {(index: number) => Content} */
  const renderPly = (index) => state.plies[index] && h("button", { "aria-current": index === currentIndex, onclick: () => showPly(index) }, state.plies[index].san);
  /** Renders a button, with the shortcut key, that shows the ply at index. @type {(key: string, label: string, iconPath: string, index: number) => HTMLElement} */
  const renderStepButton = (key, label, iconPath, index) => h("button", {
    "data-step": key, "aria-label": label, title: label, disabled: index < 0 || index > lastIndex || index === currentIndex, onclick: () => showPly(index),
  }, renderIcon(iconPath));
  return [
    h("ol.moves", { "aria-label": "Moves" },
      Array.from({ length: (lastIndex + 1) >> 1 }, (_, row) => h("li", h("span", `${row + 1}.`), renderPly(2 * row + 1), renderPly(2 * row + 2)))),
    h(".steps",
      renderStepButton("Home", "The start", "M6 5v14M18 5l-7 7 7 7", 0),
      renderStepButton("ArrowLeft", "Back a move", "M15 5l-7 7 7 7", currentIndex - 1),
      renderStepButton("ArrowRight", "On a move", "M9 5l7 7-7 7", currentIndex + 1),
      renderStepButton("End", "The last move", "M18 5v14M6 5l7 7-7 7", lastIndex),
      h("button.flip", { "aria-label": "Flip the board", title: "Flip the board", onclick: () => updateViewState({ isFlipped: !viewState.isFlipped }) },
        renderIcon("M8 20V4L4 8m4-4l4 4M16 4v16l-4-4m4 4l4-4"))),
  ];
}

/**
 * Renders a 24 by 24 icon.
 * @param {string} path SVG path data
 * @returns {SVGElement}
 */
const renderIcon = (path) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: path }));

setInterval(() => {
  if (document.querySelector(".chess") && computeRemainingSeconds() !== clock.displayedSeconds) renderPage();
}, 100);

addEventListener("keydown", ({ key, target }) => {
  if (!target.closest?.(".chessboard, input, dialog")) document.querySelector(`.chess [data-step=${CSS.escape(key)}]`)?.click();
});
