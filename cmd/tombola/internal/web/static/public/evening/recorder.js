// Adds each state that the page shows to its round's log.
/** @import { GuestBoard, GuestState, Prize, PrizeWin } from "../../bingo/types.js" */
/** @import { RoundLog, ShownAward } from "./log.js" */
import { MalformedError, parseContainer, parseHash, parseInteger, parseRound, parseText } from "../verify/parse.js";
import { runSync } from "../verify/task.js";
import { createLog, formatRoundKey } from "./log.js";
import { addToLogs, logsByKey } from "./store.js";

const MAX_MISSED_ROUNDS = 200; // the latest ones; the host chooses the round number
const MAX_NAME_LENGTH = 400; // of a winner: a guest's name and two nicks
const MAX_NAMES = 2000; // of one prize
const MAX_TICKETS = 128000; // of one deal

/** Reports whether the table has an audience cut, or claims to. @type {(board: GuestBoard) => boolean} */
export const hasAudienceCut = (board) => board.cut?.method !== "none";

/**
 * Records board and guest, and creates an empty log for each round that the phone missed.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {void}
 */
export function recordState(board, guest) {
  try {
    addToLogs(...buildLogs(board, guest));
  } catch (error) {
    if (!(error instanceof MalformedError || error instanceof TypeError)) throw error;
    // Otherwise a host could show whatever it likes in a form that is not recorded.
    const series = /^[0-9a-f]{64}$/.test(board.table) ? String(board.table) : "0".repeat(64);
    addToLogs(createLog(series, board.round >>> 0, { hasCut: true, isMalformed: true }));
  }
}

/** Limits the size of a shown name. @type {(name: unknown) => string} */
const truncateName = (name) => String(name).slice(0, MAX_NAME_LENGTH);

/**
 * Returns the deck's win of prize. Without a pass-over or a cancellation, the award must be that win.
 * @param {GuestBoard} board
 * @param {Prize} prize
 * @returns {PrizeWin}
 */
const getDeckWin = (board, prize) => (prize.passed_over?.length > 0 || board.cancel_reason ? prize.deck_win ?? prize : prize);

/**
 * Lists the awards that may differ from the deck's wins. It throws if a field has the wrong type or size.
 * @param {GuestBoard} board
 * @returns {ShownAward[]}
 */
const listAwards = (board) => board.prizes.flatMap((prize, index) => {
  if (getDeckWin(board, prize) === prize && !(prize.passed_over?.length > 0)) return [];
  const { ball, tickets, winners, passed_over } = runSync(parseContainer(AWARD_SCHEMA, prize, "board.prize"));
  return [{ prize: index, ball, tickets, names: winners, passed: passed_over }];
});

const AWARD_SCHEMA = {
  ball: parseInteger, tickets: [parseInteger, MAX_TICKETS], winners: [truncateName, MAX_TICKETS],
  passed_over: [{ ticket: parseInteger, name: truncateName, convicted: Boolean }, MAX_TICKETS],
};

/**
 * Builds the additions to the logs. It throws if a field has the wrong type or size.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {RoundLog[]}
 */
function buildLogs(board, guest) {
  const { series, round, seen } = runSync(parseRound({
    series: board.table,
    round: board.round,
    seen: {
      code: board.cut?.code, digits: board.cut?.digits, prizes: board.prizes, tickets: guest.tickets, balls: board.balls,
      wins: board.prizes.map((prize, index) => ({ ...getDeckWin(board, prize), prize: index })).filter(({ ball }) => ball),
    },
  }));
  if (parseHash(board.table, "board.table") !== board.table) throw new MalformedError("board.table is not in lower case");
  const common = { tableName: parseText(board.name, "board.name"), guestName: parseText(guest.name, "you.name"), hasCut: hasAudienceCut(board) };
  const firstRound = Math.max(guest.since >>> 0, round - MAX_MISSED_ROUNDS, 1);
  const logs = [];
  for (let missed = firstRound; common.hasCut && missed < round; missed++) {
    if (!logsByKey.has(formatRoundKey(series, missed))) logs.push(createLog(series, missed, common));
  }

  // Until the deal is final, a redeal may change the code and the prizes.
  const isDealt = board.phase === "playing" || seen.balls.length > 0 || seen.tickets.length > 0 || seen.wins.length > 0;
  const isOwnRound = logsByKey.has(formatRoundKey(series, round)) || seen.tickets.length > 0 || (isDealt && round >= firstRound);
  if (!isOwnRound) return logs;
  const { code, digits, prizes, balls, tickets } = seen;
  const wins = seen.wins.map((win) =>
    ({ ...win, names: getDeckWin(board, board.prizes[win.prize]).winners.slice(0, MAX_NAMES).map(truncateName) }));
  return [...logs, createLog(series, round, {
    ...common,
    layout: { rules: board.rules, deck: board.deck, columns: board.columns },
    announcedRedealCount: board.cut?.redeals >>> 0,
    views: isDealt ? [{ code, digits, prizes, balls, wins }] : [],
    awards: listAwards(board),
    cancelReason: parseText(board.cancel_reason, "board.cancel_reason"),
    holdings: tickets.length > 0 ? [{ guest: common.guestName, tickets }] : [],
  })];
}
