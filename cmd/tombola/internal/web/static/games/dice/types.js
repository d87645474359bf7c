// The JSON that the server sends for dice. Only JSDoc comments import this file.
/** @import { Verdict } from "../../types.js" */

/** @typedef {"dice" | "roulette" | "slots"} GameName */
/** @typedef {{name: string, game: GameName, numbers?: number[], under?: number}} Wager numbers is for roulette, and under for dice */
/** @typedef {{player: string, index: number, game: GameName, wager: string, stake: number}} PlacedBet index is 1-based for each player */
/** @typedef {PlacedBet & {outcome: string, draws: number[], payout: number, forfeit?: string}} Bet a decided bet; payout includes the stake */
/** @typedef {{largest: number, return: string}} Quote the maximum payout, and the expected return as a percentage */

/**
 * @typedef {object} PlayerSummary
 * @property {number} seat
 * @property {string} nick
 * @property {"unready" | "ready" | "waiting" | "barred" | "over"} phase
 * @property {number} chips the balance
 * @property {number} gain net, from the initial balance
 * @property {boolean} out whether the player can place no further bet
 * @property {number} bets the number of decided bets
 * @property {PlacedBet} [open] the bet that awaits the house's response
 * @property {Bet[]} recent newest first
 */

/**
 * @typedef {object} DiceState
 * @property {number} chips each player's initial balance
 * @property {number} min_stake
 * @property {number} max_stake
 * @property {number} default_stake
 * @property {number[]} preset_stakes
 * @property {number} house_gain net
 * @property {{slots: {stops: number, two: number, three: number}[]}} pays slots is indexed like symbols
 * @property {string[]} symbols
 * @property {boolean} witnessed whether the table has witnesses
 * @property {string} house its nick
 * @property {PlayerSummary[]} players
 * @property {boolean} may_bet
 * @property {boolean} changing_seats whether betting is paused for a handover
 * @property {boolean} may_close whether this node may close the table
 */

/** @typedef {Verdict & {bets: Bet[]}} DiceVerdict */

export {};
