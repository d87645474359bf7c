// A chess board that accepts moves by click, drag or keyboard. It implements no rules: it
// receives the legal moves in UCI notation.
/** @import { Colour, Ply } from "./types.js" */
import { h } from "../../public/dom.js";
import { formatPieceName, getPieceColour, renderPiece } from "./pieces.js";

/**
 * @typedef {object} BoardProps
 * @property {Ply} ply the position to show
 * @property {Colour} bottomColour
 * @property {string[]} legalMoves
 * @property {(move: string) => Promise<boolean>} postMove resolves to whether move was accepted
 * @property {() => void} renderPage
 */

/**
 * The move that the user is entering.
 * @typedef {object} MoveInput
 * @property {string} [fen] the position that it belongs to
 * @property {string} [from] the selected square
 * @property {string} [promotionSquare] set while the promotion menu is open
 * @property {string} [sentMove] posted, and not yet in the server's state
 * @property {boolean} [wasDropped] whether sentMove is shown without an animation
 * @property {boolean} [wasShownEarly] whether the last ply was already shown as sentMove
 */

const SQUARES = [..."87654321"].flatMap((rank) => [..."abcdefgh"].map((file) => file + rank)); // in FEN order
const DRAG_THRESHOLD_PX = 5;

/** @type {BoardProps} the latest argument of renderBoard */
let props;
/** @type {MoveInput} */
let moveInput = {};
/** @type {{from: string, x: number, y: number, isActive?: boolean} | undefined} active once past the threshold */
let drag;
let focusSquare = "e2"; // the only square in the tab order

/**
 * Parses the piece placement of fen.
 * @param {string} fen
 * @returns {Record<string, string>} the FEN letter on each occupied square
 */
export function parsePlacement(fen) {
  const letters = fen.split(" ")[0].replace(/\d/g, (digit) => " ".repeat(Number(digit))).replaceAll("/", "");
  return Object.fromEntries(SQUARES.map((square, index) => [square, letters[index]]).filter(([, letter]) => letter !== " "));
}

/**
 * Lists the legal moves from a square, optionally only those to another.
 * @param {string} from
 * @param {string} [to]
 * @returns {string[]}
 */
const listLegalMoves = (from, to = "") => props.legalMoves.filter((move) => move.startsWith(from + to));

/**
 * Replaces moveInput for the current position, and renders the page.
 * @param {MoveInput} newInput
 * @returns {void}
 */
function setMoveInput(newInput) {
  moveInput = { fen: props.ply.fen, ...newInput };
  props.renderPage();
}

/**
 * Handles a click or a drop on square: it completes a move, opens the promotion menu, or
 * changes the selection.
 * @param {string} square
 * @param {boolean} [wasDropped]
 * @returns {void}
 */
function selectSquare(square, wasDropped) {
  const moves = moveInput.from ? listLegalMoves(moveInput.from, square) : [];
  if (moves.length === 1) submitMove(moves[0], wasDropped);
  else if (moves.length > 1) setMoveInput({ from: moveInput.from, promotionSquare: square });
  else setMoveInput({ from: !wasDropped && square !== moveInput.from && listLegalMoves(square).length > 0 ? square : undefined });
}

/**
 * Shows move optimistically and posts it. It is reverted if the server rejects it.
 * @param {string} move
 * @param {boolean} [wasDropped]
 * @returns {Promise<void>}
 */
async function submitMove(move, wasDropped) {
  const { fen } = props.ply;
  setMoveInput({ sentMove: move, wasDropped });
  const isAccepted = await props.postMove(move);
  if (!isAccepted && props.ply.fen === fen) setMoveInput({});
}

/**
 * Moves the dragged piece with the pointer, once that is DRAG_THRESHOLD_PX from its start.
 * @param {PointerEvent} event
 * @returns {void}
 */
function updateDrag({ clientX: x, clientY: y }) {
  if (!drag || (!drag.isActive && Math.hypot(x - drag.x, y - drag.y) < DRAG_THRESHOLD_PX)) return;
  const { from, isActive: wasActive } = drag;
  drag = { from, x, y, isActive: true };
  if (!wasActive) setMoveInput({ from });
  for (const [name, value] of Object.entries(computeDragPosition())) document.querySelector(".chessboard .carried")?.style.setProperty(name, value);
}

/**
 * Computes the CSS position of the dragged piece, relative to the board.
 * @returns {{left: string, top: string}}
 */
function computeDragPosition() {
  const { left, top } = document.querySelector(".chessboard").getBoundingClientRect();
  return { left: `${drag.x - left}px`, top: `${drag.y - top}px` };
}

/**
 * Ends a drag, and drops the piece on the square under the pointer.
 * @param {PointerEvent} event pointerup or pointercancel
 * @returns {void}
 */
function endDrag({ type, clientX, clientY }) {
  const wasActive = drag?.isActive;
  drag = undefined;
  if (!wasActive) return;
  const square = type === "pointerup" && document.elementFromPoint(clientX, clientY)?.closest("[data-square]")?.dataset.square;
  if (square === moveInput.from) setMoveInput({}); // the click event that follows selects the square again
  else selectSquare(square || "off the board", true);
}

/**
 * Moves the focus with the arrow keys, and clears the selection with Escape.
 * @param {KeyboardEvent} event
 * @param {string[]} squares in display order
 * @returns {void}
 */
function handleKeyDown(event, squares) {
  if (event.key === "Escape") setMoveInput({});
  const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -8, ArrowDown: 8 }[event.key];
  const nextSquare = squares[squares.indexOf(focusSquare) + offset];
  if (!nextSquare) return;
  event.preventDefault();
  event.currentTarget.querySelector(`[data-square=${nextSquare}]`).focus();
}

/**
 * Discards moveInput and drag if the position has changed, or if no move can be entered.
 * @returns {void}
 */
function discardStaleInput() {
  const { ply, legalMoves } = props;
  const isSamePosition = moveInput.fen === ply.fen;
  if (isSamePosition && (legalMoves.length > 0 || moveInput.sentMove)) return;
  moveInput = { fen: ply.fen, wasShownEarly: isSamePosition ? moveInput.wasShownEarly : ply.uci === moveInput.sentMove };
  drag = undefined;
}

/**
 * Renders the board with its selection, last move, dragged piece and promotion menu.
 * @param {BoardProps} newProps
 * @returns {HTMLElement}
 */
export function renderBoard(newProps) {
  props = newProps;
  discardStaleInput();
  const { ply, bottomColour } = props;
  const pieces = parsePlacement(ply.fen);
  const squares = bottomColour ? SQUARES.toReversed() : SQUARES;
  const lastMove = moveInput.sentMove ?? ply.uci;
  const from = lastMove.slice(0, 2);
  const to = lastMove.slice(2, 4);
  if (moveInput.sentMove) {
    pieces[to] = pieces[from];
    delete pieces[from];
  }
  const targets = moveInput.from ? listLegalMoves(moveInput.from).map((move) => move.slice(2, 4)) : [];
  const checkedKing = ply.check && !moveInput.sentMove ? (ply.fen.includes(" w ") ? "K" : "k") : "none";
  const fromIndex = squares.indexOf(from);
  const toIndex = squares.indexOf(to);
  const animation = {
    class: !moveInput.wasDropped && !moveInput.wasShownEarly && "slides",
    style: { "--x": `${100 * (fromIndex % 8 - toIndex % 8)}%`, "--y": `${100 * ((fromIndex >> 3) - (toIndex >> 3))}%` },
  };

  /** Renders square at index in display order. @type {(square: string, index: number) => HTMLElement} */
  const renderSquare = (square, index) => {
    const piece = pieces[square];
    const isMovable = !moveInput.sentMove && listLegalMoves(square).length > 0;
    return h("button.square", {
      "data-square": square, "data-piece": piece, tabindex: square === focusSquare ? 0 : -1, "aria-pressed": square === moveInput.from,
      "aria-label": [square, piece && formatPieceName(piece), targets.includes(square) && "possible move"].filter(Boolean).join(", "),
      class: [(index + (index >> 3)) % 2 && "dark", (square === from || square === to) && "last", piece === checkedKing && "checked", isMovable && "movable",
        targets.includes(square) && "target", drag?.isActive && square === drag.from && "lifted"],
      onclick: () => {
        if (!moveInput.sentMove) selectSquare(square);
      },
      onfocus: () => {
        focusSquare = square;
      },
      onpointerdown: ({ button, clientX: x, clientY: y }) => {
        if (isMovable && button === 0) drag = { from: square, x, y };
      },
    },
    index % 8 === 0 && h("span.rank", square[1]), index >= 56 && h("span.file", square[0]),
    piece ? renderPiece(piece, square === to ? { ...animation, key: piece + lastMove } : {}) : null);
  };
  return h(".chessboard", { role: "group", "aria-label": "Chess board", onkeydown: (event) => handleKeyDown(event, squares) },
    squares.map(renderSquare),
    drag?.isActive ? renderPiece(pieces[drag.from], { class: "carried", style: computeDragPosition() }) : null,
    moveInput.promotionSquare ? renderPromotionMenu(getPieceColour(pieces[moveInput.from]), squares.indexOf(moveInput.promotionSquare)) : null);
}

/**
 * Renders the four promotion pieces along the file of the promotion square.
 * @param {Colour} colour
 * @param {number} squareIndex the promotion square's, in display order
 * @returns {HTMLElement}
 */
function renderPromotionMenu(colour, squareIndex) {
  return h(".promotion", { onclick: () => setMoveInput({}) },
    h("", { role: "group", "aria-label": "Promote to", class: squareIndex >= 8 && "upwards", style: { left: `${(squareIndex % 8) * 12.5}%` } },
      [..."qnrb"].map((kind) => {
        const piece = colour ? kind : kind.toUpperCase();
        return h("button", {
          "data-promote": kind, "aria-label": formatPieceName(piece),
          onclick: (event) => {
            event.stopPropagation();
            submitMove(moveInput.from + moveInput.promotionSquare + kind, true);
          },
        }, renderPiece(piece));
      })));
}

addEventListener("pointermove", updateDrag);
addEventListener("pointerup", endDrag);
addEventListener("pointercancel", endDrag);
