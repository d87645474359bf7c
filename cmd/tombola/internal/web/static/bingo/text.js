// Text of the operator's bingo views.
/** @import { BingoState, Claim } from "./types.js" */
import { formatNames, getColumnLetter, listLastBallPrizes } from "../public/bingo.js";
import { formatCount, formatList } from "../public/format.js";

export const RULES_OPTIONS = [[90, "90-ball: lines and a full house"], [75, "75-ball: five by five, with patterns"], ["classic", "Classic: fill the whole ticket"]];
export const CUT_OPTIONS = [["phones", "Guests’ phones, by themselves"], ["dice", "Dice, rolled in the room"], ["none", "Nobody: trust the laptops"]];

/**
 * Formats the last call and its winners for speech. A number is also spoken digit by digit,
 * so that 13 is not mistaken for 30.
 * @param {BingoState} state
 * @returns {string}
 */
export function formatSpokenCall(state) {
  const number = state.balls.at(-1);
  const letter = getColumnLetter(state, number);
  const digits = [...String(number)].join(", ");
  const call = letter ? `${letter}, ${number}.${number > 9 ? ` ${digits}.` : ""}`
    : number < 10 ? `On its own, number ${number}.` : `${digits}. ${number}.`;
  return [call, ...listLastBallPrizes(state).map((prize) => `Bingo! ${prize.pattern.name}: ${formatNames(prize.winners, 4)}.`)].join(" ");
}

/**
 * Formats the round's ticket count, in total and for each seat.
 * @param {BingoState} state
 * @returns {string}
 */
export function formatTicketCounts(state) {
  const seatCounts = Object.entries(state.holdings);
  const total = formatCount(seatCounts.reduce((sum, [, count]) => sum + count, 0), "ticket");
  if (seatCounts.length <= 1) return `${total} in play.`;
  return `${total} in play: ${formatList(seatCounts.map(([nick, count]) => `${count} with ${nick}`))}. Each laptop may hold ${state.limit}.`;
}

/**
 * Formats a guest's bingo claim and its result.
 * @param {Claim} claim
 * @returns {string}
 */
export const formatClaim = (claim) =>
  `${claim.name} calls bingo: ${claim.valid ? "✓ correct!" : claim.won ? `won ${claim.won} earlier, and nothing on this ball.` : "not yet."}`;

/**
 * Formats the notice about sold tickets that the next round's format does not deal.
 * @param {BingoState} state
 * @returns {string}
 */
export const formatOtherPaperNotice = (state) =>
  `Not dealt at ${state.upcoming.title}: ${formatCount(state.sold_other, "paper ticket")} for another kind of bingo. They stay registered, and play again when you change back.`;
