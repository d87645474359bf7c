// A round's log is what the phone itself did and showed. It only grows, so no later message
// overwrites an earlier one, and the copies of two tabs can be merged in any order.
/** @import { Finding, FindingCode, Prize, Refusal, Reveal, Seen, Win } from "../verify/types.js" */

/** @typedef {Win & {prize: number, names: string[]}} ShownWin */
/** @typedef {{code: string, digits: string, prizes: Prize[], balls: number[], wins: ShownWin[]}} View a draw as it was shown */
/** @typedef {ShownWin & {passed: import("../../bingo/types.js").PassOver[]}} ShownAward a prize after a pass-over; its ball is 0 while calling goes on */
/** @typedef {{guest: string, tickets: number[][]}} Holding the tickets that were shown under one name */

/**
 * @typedef {object} RoundLog
 * @property {string} key see formatRoundKey
 * @property {string} series
 * @property {number} round
 * @property {number} time when the phone first heard of the round or last revealed, in Unix milliseconds
 * @property {string} tableName
 * @property {string} guestName
 * @property {import("../../bingo/types.js").Layout | null} layout
 * @property {boolean} hasCut false if the table has no audience cut, and so no draw record
 * @property {boolean} isMalformed whether the host sent a state that could not be recorded
 * @property {number} announcedRedealCount
 * @property {View[]} views a second one contradicts the first
 * @property {Holding[]} holdings
 * @property {ShownAward[]} [awards] in the order in which they were shown
 * @property {string} [cancelReason]
 * @property {Reveal[]} reveals
 * @property {Refusal[]} refusals one for each reason
 */

export const EVENING_MS = 12 * 3600 * 1000;
const MAX_VIEWS = 2; // one contradiction fails the round
const MAX_HOLDINGS = 16;
const MAX_AWARDS = 2000;

/** Formats the key of a round. @type {(series: string, round: number) => string} */
export const formatRoundKey = (series, round) => `${series}/${round}`;

/** Reports whether the phone has shown a ball of the round. @type {(log: RoundLog) => boolean} */
export const hasShownBalls = (log) => log.views.some((view) => view.balls.length > 0);

/** Compares two JSON values whose keys have the same order. @type {(a: unknown, b: unknown) => boolean} */
export const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Creates a log that has only the given fields.
 * @param {string} series
 * @param {number} round
 * @param {Partial<RoundLog>} [fields]
 * @returns {RoundLog}
 */
export const createLog = (series, round, fields) => ({
  key: formatRoundKey(series, round), series, round, time: Date.now(), tableName: "", guestName: "", layout: null, hasCut: false,
  isMalformed: false, announcedRedealCount: 0, views: [], holdings: [], awards: [], cancelReason: "", reveals: [], refusals: [], ...fields,
});

/**
 * Lists the ways in which two views cannot both be true.
 * @param {View} a
 * @param {View} b
 * @returns {FindingCode[]}
 */
function listConflicts(a, b) {
  /** Reports whether both values were shown, and differ. @type {(x: string | unknown[], y: string | unknown[]) => boolean} */
  const isChanged = (x, y) => x.length > 0 && y.length > 0 && !isEqual(x, y);
  const conflicts = {
    "draw-changed": isChanged(a.code, b.code) || isChanged(a.digits, b.digits),
    "prizes-changed": isChanged(a.prizes, b.prizes),
    "wrong-ball": a.balls.some((ball, index) => index < b.balls.length && ball !== b.balls[index]),
    // The names are not compared, because they depend on the seat that formats them.
    "wrong-winner": a.wins.some((x) => b.wins.some((y) => x.prize === y.prize && (x.ball !== y.ball || !isEqual(x.tickets, y.tickets)))),
  };
  return /** @type {FindingCode[]} */ (Object.entries(conflicts).filter(([, applies]) => applies).map(([code]) => code));
}

/**
 * Returns the union of two views that have no conflict.
 * @param {View} a
 * @param {View} b
 * @returns {View}
 */
function mergeViews(a, b) {
  const wins = [...a.wins, ...b.wins];
  return {
    code: a.code || b.code,
    digits: a.digits || b.digits,
    prizes: a.prizes.length > 0 ? a.prizes : b.prizes,
    balls: a.balls.length >= b.balls.length ? a.balls : b.balls,
    wins: removeDuplicates(wins, (win) => win.prize).map((win) =>
      ({ ...win, names: [...new Set(wins.flatMap((other) => (other.prize === win.prize ? other.names : [])))] })),
  };
}

/**
 * Returns the first of the items that have each key.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} getKey
 * @returns {T[]}
 */
const removeDuplicates = (items, getKey) => items.filter((item, index) => items.findIndex((other) => getKey(other) === getKey(item)) === index);

/**
 * Returns the union of two logs of one round.
 * @param {RoundLog | undefined} log
 * @param {RoundLog} addition
 * @returns {RoundLog}
 */
export function mergeLogs(log, addition) {
  if (!log) return addition;
  const views = [...log.views];
  for (const view of addition.views) {
    const index = views.findIndex((other) => listConflicts(other, view).length === 0);
    if (index >= 0) views[index] = mergeViews(views[index], view);
    else if (views.length < MAX_VIEWS) views.push(view);
  }
  const holdings = removeDuplicates([...log.holdings, ...addition.holdings], JSON.stringify);
  const awards = [...new Map([...log.awards ?? [], ...addition.awards ?? []].map((award) => [JSON.stringify(award), award])).values()];
  const reveals = removeDuplicates([...log.reveals, ...addition.reveals], (reveal) => reveal.digest);
  return {
    ...log,
    time: reveals.length > log.reveals.length ? Math.max(log.time, addition.time) : log.time,
    tableName: log.tableName || addition.tableName,
    guestName: log.guestName || addition.guestName,
    layout: log.views.length > 0 ? log.layout : addition.layout ?? log.layout,
    hasCut: log.hasCut || addition.hasCut,
    isMalformed: log.isMalformed || addition.isMalformed || holdings.length > MAX_HOLDINGS || awards.length > MAX_AWARDS,
    announcedRedealCount: Math.max(log.announcedRedealCount, addition.announcedRedealCount),
    views,
    holdings: holdings.slice(0, MAX_HOLDINGS),
    awards: awards.slice(0, MAX_AWARDS),
    cancelReason: log.cancelReason || addition.cancelReason,
    reveals,
    refusals: removeDuplicates([...log.refusals, ...addition.refusals], (refusal) => refusal.reason),
  };
}

/**
 * Returns a number that increases whenever log gains something that a check depends on.
 * @param {RoundLog} log
 * @returns {number}
 */
export const computeLogVersion = ({ isMalformed, views, holdings, awards = [], reveals, refusals }) =>
  Number(isMalformed) + JSON.stringify([views, holdings, awards, reveals, refusals]).length;

/** Creates a finding that is only the phone's word. @type {(code: FindingCode, detail: string) => Finding} */
export const createFinding = (code, detail) => ({ code, isSigned: false, detail });

/**
 * Lists the failures that log shows without any record.
 * @param {RoundLog} log
 * @returns {Finding[]}
 */
export function listLogFindings({ isMalformed, views, holdings, refusals }) {
  const findings = refusals.map(({ reason, digest }) => createFinding(reason, `the phone refused the statement with digest ${digest}`));
  if (isMalformed) findings.push(createFinding("malformed", "the host sent a state of the round that could not be recorded"));
  if (views.length > 1) findings.push(...listConflicts(views[0], views[1]).map((code) => createFinding(code, "the host contradicted what it had shown")));
  if (removeDuplicates(holdings, (holding) => holding.guest).length < holdings.length) {
    findings.push(createFinding("ticket-missing", "the host replaced tickets that it had shown"));
  }
  return findings;
}

/**
 * Builds the field "seen" of a receipt.
 * @param {View | undefined} view
 * @param {Holding[]} holdings
 * @returns {Seen}
 */
export function buildSeen(view, holdings) {
  const fields = { ...view, tickets: holdings.flatMap((holding) => holding.tickets), wins: view?.wins.map(({ prize, ball, tickets }) => ({ prize, ball, tickets })) };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value?.length));
}
