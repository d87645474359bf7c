// The chess pieces as SVG, in a 100 by 100 view box. A piece is identified by its FEN letter,
// which is upper case for White.
/** @import { Attributes } from "../../public/dom.js" */
/** @import { Colour } from "./types.js" */
import { h } from "../../public/dom.js";

export const COLOUR_NAMES = ["White", "Black"];

/**
 * Builds the path data of a piece's base.
 * @param {number} halfWidth
 * @returns {string}
 */
const buildBasePath = (halfWidth) => `M${50 - halfWidth} 88v-4q0-8 8-8h${2 * halfWidth - 16}q8 0 8 8v4z`;

/**
 * Builds the path data of a centered horizontal bar with rounded ends.
 * @param {number} halfWidth
 * @param {number} y its top edge
 * @returns {string}
 */
const buildBarPath = (halfWidth, y) => `M${53 - halfWidth} ${y}h${2 * halfWidth - 6}a3.2 3.2 0 0 1 0 6.4h${6 - 2 * halfWidth}a3.2 3.2 0 0 1 0-6.4z`;

/**
 * Builds the path data of a circle with its center at x, y.
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @returns {string}
 */
const buildCirclePath = (x, y, radius) => `M${x - radius} ${y}a${radius} ${radius} 0 1 1 ${2 * radius} 0a${radius} ${radius} 0 1 1 ${-2 * radius} 0z`;

/** @type {Record<string, [name: string, filledPaths: string[], detailPath: string]>} */
const PIECES = {
  p: ["pawn", ["M43 49c0 12-4 21-10 27h34c-6-6-10-15-10-27z", buildBasePath(23), buildCirclePath(50, 32, 12), buildBarPath(14, 43)], "M35 76h30"],
  r: ["rook", ["M35 40h30l3 36H32z", buildBasePath(27), "M27 16h10v8h8v-8h10v8h8v-8h10v17l-8 8H35l-8-8z"], "M31 76h38M36 41h28M31 33h38"],
  n: ["knight", [
    "M31 76c0-14 12-18 17-30-5 4-10 5-14 7-3 2-4 8-10 7-5-1-10-5-9-10 2-6 9-12 12-19 2-4 6-7 10-9l1-11 9 9c18 1 29 15 29 35 0 8-2 15-4 21z", buildBasePath(27),
  ], `M31 76h38M53 27c11 4 17 15 16 32M21 51l1-1${buildCirclePath(36, 34, 1.3)}`],
  b: ["bishop", [
    "M42 63c0 6-3 10-8 13h32c-5-3-8-7-8-13z", buildBasePath(26), "M50 18c-10 8-18 17-18 27 0 6 3 11 8 14h20c5-3 8-8 8-14 0-10-8-19-18-27z", buildCirclePath(50, 14, 4.6), buildBarPath(15, 58),
  ], "M33 76h34M40 58h20M57 32l-8 13"],
  q: ["queen", [
    "M30 70L15 31l18 21-1-30 12 27 6-32 6 32 12-27-1 30 18-21-15 39z", buildBasePath(28), buildBarPath(23, 69),
    buildCirclePath(14, 28, 4.6), buildCirclePath(31.5, 19, 4.6), buildCirclePath(50, 14.5, 4.6), buildCirclePath(68.5, 19, 4.6), buildCirclePath(86, 28, 4.6),
  ], "M31 76h38M32 69h36M32 61q18-6 36 0"],
  k: ["king", [
    "M47 6h6v6h6v6h-6v12h-6V18h-6v-6h6z", "M50 27c-7 0-10 6-9 12l9 20 9-20c1-6-2-12-9-12z",
    "M30 70c-2-8-15-14-15-25 0-8 7-12 14-12 10 0 18 8 21 18 3-10 11-18 21-18 7 0 14 4 14 12 0 11-13 17-15 25z", buildBasePath(28), buildBarPath(23, 69),
  ], "M31 76h38M32 69h36M50 52v16M44 39l6 12 6-12"],
};

/**
 * Returns the colour of piece.
 * @param {string} piece
 * @returns {Colour}
 */
export const getPieceColour = (piece) => (piece < "a" ? 0 : 1);

/**
 * Formats the colour and kind of piece, such as "white rook".
 * @param {string} piece
 * @returns {string}
 */
export const formatPieceName = (piece) => `${COLOUR_NAMES[getPieceColour(piece)].toLowerCase()} ${PIECES[piece.toLowerCase()][0]}`;

/**
 * Renders piece.
 * @param {string} piece
 * @param {Attributes} [attributes] of the svg element
 * @returns {SVGElement}
 */
export function renderPiece(piece, attributes = {}) {
  const [, filledPaths, detailPath] = PIECES[piece.toLowerCase()];
  return h(`svg.piece.${COLOUR_NAMES[getPieceColour(piece)].toLowerCase()}`, { viewBox: "0 0 100 100", "aria-hidden": true, key: piece, ...attributes },
    filledPaths.map((path) => h("path", { d: path })), h("path.lines", { d: detailPath }));
}
