// The JSON that the server sends for chess. Only JSDoc comments import this file.
/** @import { Verdict } from "../../types.js" */

/** @typedef {number} Colour 0 for White, 1 for Black */
/** @typedef {{uci: string, san: string, fen: string, check?: boolean}} Ply a move and the position after it */
/** @typedef {Verdict & {white: string, black: string, result: string, winner?: string, fen: string}} ChessVerdict */

/**
 * @typedef {object} ChessState
 * @property {number} round
 * @property {string[]} nicks indexed by colour
 * @property {boolean} plays whether this node is one of the two players
 * @property {Colour} colour this node's colour
 * @property {boolean} in_progress whether the game is in progress
 * @property {Colour} turn the side to move
 * @property {boolean} may_accept whether this node may accept a draw offer now
 * @property {boolean} conceded whether this node has resigned
 * @property {boolean[]} offered whether a draw offer is open, indexed by colour
 * @property {boolean} timed whether witnesses enforce the move timeout
 * @property {number} respond the move timeout, in milliseconds
 * @property {number} left the time that remains of it, in milliseconds
 * @property {Ply[]} plies index 0 is the starting position
 * @property {string[]} legal in UCI notation; empty unless it is this node's turn
 * @property {string} claim the draw that this node may claim, if any
 * @property {(ChessVerdict & {how: string}) | null} result how describes the ending
 * @property {string} before the summary of the previous game
 */

export {};
