// Checks a round's log against a draw record. The verifier does what docs/receipts.md specifies.
// This file adds what a receipt cannot hold: contradictions, awards, names of winners, and other names
// that the phone played under.
/** @import { Attestation, DrawRecord, Finding, Prize, ReceiptRound, RoundResult, Seen } from "../verify/types.js" */
/** @import { Holding, RoundLog, ShownAward, ShownWin } from "./log.js" */
import { checkRound, INCONCLUSIVE_CODES } from "../verify/check.js";
import { parseRecord, parseRound } from "../verify/parse.js";
import { findWin } from "../verify/rules.js";
import { runAsync } from "../verify/task.js";
import { buildSeen, computeLogVersion, createFinding, isEqual, listLogFindings } from "./log.js";

/**
 * A round according to its record.
 * @typedef {object} Summary
 * @property {import("../verify/types.js").Format} format
 * @property {number[]} balls
 * @property {(Prize & {ball: number, winners: string[]})[]} prizes
 * @property {number[][]} tickets the attested guest's
 */

/**
 * @typedef {object} Check
 * @property {string} key the round's
 * @property {string} responseId identifies the response that was checked; "" if there was none
 * @property {number} logVersion see computeLogVersion
 * @property {Seen} seen the one for the receipt
 * @property {RoundResult} result
 * @property {Summary | null} summary null without a well-formed record
 */

/** Lists the findings that fail a round. @type {(result: RoundResult) => Finding[]} */
export const listFailures = (result) => result.findings.filter(({ code }) => !INCONCLUSIVE_CODES.includes(code));

/**
 * Returns 0 if result lacks nothing, and otherwise a number that is greater the more it lacks.
 * @param {RoundResult} result
 * @returns {number}
 */
export const rankGaps = ({ findings }) =>
  findings.reduce((rank, { code }) => rank + ({ "bad-signature": 1, "no-key": 2, "no-record": 4 }[code] ?? 0), 0);

/**
 * Reports whether next may replace previous. Another response may only fill a gap or add a
 * failure, so a host can neither spoil a verified round nor withdraw evidence.
 * @param {Check | undefined} previous
 * @param {Check} next
 * @returns {boolean}
 */
export function canReplaceCheck(previous, next) {
  if (!previous) return true;
  if (previous.responseId === next.responseId) return next.logVersion >= previous.logVersion;
  const [previousFailures, nextFailures] = [listFailures(previous.result), listFailures(next.result)];
  const keepsFailures = previousFailures.every(({ code, isSigned }) => nextFailures.some((other) => other.code === code && (other.isSigned || !isSigned)));
  return rankGaps(previous.result) > 0 && keepsFailures &&
    (rankGaps(next.result) < rankGaps(previous.result) || nextFailures.length > previousFailures.length);
}

/**
 * Returns result with those of failures that it lacks.
 * @param {RoundResult} result
 * @param {Finding[]} failures
 * @returns {RoundResult}
 */
export function addFailures(result, failures) {
  const added = failures.filter(({ code }) => !result.findings.some((finding) => finding.code === code));
  return added.length === 0 ? result : { ...result, status: "failed", findings: [...result.findings, ...added] };
}

/**
 * Builds one round of a receipt.
 * @param {RoundLog} log
 * @param {Seen} seen
 * @param {string} response the body of /guest/round/N, or ""
 * @returns {ReceiptRound}
 */
export function buildReceiptRound({ series, round, reveals, refusals }, seen, response) {
  const { record = null, attestation = null } = JSON.parse(response || "{}");
  return { series, round, record, attestation, seen, reveals, refusals };
}

/**
 * Lists the record's tickets, each with the name of its holder.
 * @param {DrawRecord} record
 * @returns {{guest: string, holder: string, numbers: number[]}[]}
 */
const listTickets = ({ draw, openings }) => openings.flatMap((opening, seatIndex) =>
  opening.tickets.map(({ guest, numbers }) => ({ guest, holder: guest || draw.seats[seatIndex].nick, numbers })));

/**
 * Reports whether the names shown for win are those of its tickets' holders.
 * @param {Pick<ShownWin, "tickets" | "names">} win
 * @param {{holder: string}[]} tickets
 * @returns {boolean}
 */
function hasTrueNames(win, tickets) {
  const holders = [...new Set(win.tickets.map((index) => tickets[index]?.holder))];
  /** Reports whether name is a way to show holder. @type {(name: string, holder: string) => boolean} */
  const isNameOf = (name, holder) => name === holder || name.startsWith(`${holder} (via `);
  return win.names.every((name) => holders.some((holder) => isNameOf(name, holder))) &&
    holders.every((holder) => win.names.some((name) => isNameOf(name, holder)));
}

/**
 * Reports whether award follows from the deck's win and the pass-overs that were shown with it.
 * @param {ShownAward} award
 * @param {DrawRecord} record
 * @param {number[]} balls as shown; checkRound compares them with the deck
 * @returns {Promise<boolean>}
 */
async function isAwardValid(award, record, balls) {
  const tickets = listTickets(record);
  if (!record.wins[award.prize] || !award.passed.every(({ ticket, name }) => hasTrueNames({ tickets: [ticket], names: [name] }, tickets))) return false;
  if (award.ball === 0) return award.tickets.length === 0 && award.names.length === 0;
  const passedIndexes = new Set(award.passed.map(({ ticket }) => ticket));
  const expected = await runAsync(findWin(record.draw.prizes[award.prize].pattern, tickets, balls, record.wins[award.prize].ball, passedIndexes));
  return award.ball === expected.ball && isEqual(award.tickets, expected.tickets) && hasTrueNames(award, tickets);
}

/**
 * Checks log against the body of /guest/round/N.
 * @param {RoundLog} log
 * @param {string} response "" if there is none
 * @param {string} responseId
 * @returns {Promise<Check>}
 */
export async function checkLog(log, response, responseId) {
  const receiptRound = buildReceiptRound(log, {}, response);
  /** @type {{record?: DrawRecord, attestation?: Attestation | null}} checkRound reports why there is none */
  const { record, attestation } = await runAsync(parseRound(receiptRound)).then((round) => runAsync(parseRecord(round))).catch(() => ({}));
  const tickets = record ? listTickets(record) : [];
  /** Reports whether the record has a holding under its name. @type {(holding: Holding) => boolean} */
  const isDealt = (holding) => holding.tickets.every((numbers) => tickets.some((ticket) => ticket.guest === holding.guest && isEqual(ticket.numbers, numbers)));

  // After a guest recovers another name, the attestation covers only that one's tickets.
  const holdings = log.holdings.filter((holding) => !attestation || holding.guest === attestation.guest || !isDealt(holding));
  // Of two contradictory views, the receipt gets the one that the record refutes.
  let worst;
  for (const view of log.views.length > 0 ? log.views : [undefined]) {
    const seen = buildSeen(view, holdings);
    const result = await checkRound({ ...receiptRound, seen });
    if (!worst || listFailures(result).length > listFailures(worst.result).length) worst = { seen, result };
  }

  // With dice no commitment has the guest's name, so a host could otherwise choose it after the roll.
  const { findings, status } = worst.result;
  if (attestation && log.guestName && log.guestName !== attestation.guest && !findings.some(({ code }) => code === "tickets-unbound")) {
    const finding = createFinding("tickets-unbound", "the phone began the round under another name");
    worst.result = { ...worst.result, status: status === "failed" ? status : "unverified", findings: [...findings, finding] };
  }

  const failures = listLogFindings(log);
  if (record && !log.holdings.every(isDealt)) failures.push(createFinding("ticket-missing", "a shown ticket is not in the record under the guest's name"));
  if (record && !log.views.every((view) => view.wins.every((win) => hasTrueNames(win, tickets)))) {
    failures.push(createFinding("wrong-winner", "the shown names are not the holders of the winning tickets"));
  }
  for (const award of record?.secret ? log.awards ?? [] : []) {
    if (await isAwardValid(award, record, log.views[0]?.balls ?? [])) continue;
    failures.push(createFinding("wrong-winner", `the shown award of prize ${award.prize} does not follow from the deck and the shown pass-overs`));
    break;
  }
  const summary = record && {
    format: record.draw.format,
    balls: record.balls,
    prizes: record.draw.prizes.map((prize, index) => ({
      ...prize, ball: record.wins[index].ball, winners: [...new Set(record.wins[index].tickets.map((ticketIndex) => tickets[ticketIndex]?.holder ?? "?"))],
    })),
    tickets: attestation?.tickets ?? [],
  };
  return { key: log.key, responseId, logVersion: computeLogVersion(log), seen: worst.seen, result: addFailures(worst.result, failures), summary: summary ?? null };
}
