// What the guests' page shows of the cut, the checks and the past rounds.
/** @import { Content } from "../dom.js" */
/** @import { GuestBoard, GuestState, Layout } from "../../bingo/types.js" */
/** @import { RoundResult } from "../verify/types.js" */
/** @import { RoundLog } from "./log.js" */
import { isRelayed } from "../api.js";
import { formatAnnotations, formatCallOrdinal, formatPrizeName, formatWinners, renderDrawCode, renderTicket } from "../bingo.js";
import { h } from "../dom.js";
import { formatCount, formatList } from "../format.js";
import { describeFinding, describeResult } from "../verify/describe.js";
import { formatCode } from "../verify/draw.js";
import { isLive, isUnchecked } from "./check_queue.js";
import { EVENING_MS, formatRoundKey, listLogFindings } from "./log.js";
import { isInReceipt, saveReceipt } from "./receipt.js";
import { hasAudienceCut } from "./recorder.js";
import { addFailures, listFailures } from "./round_check.js";
import { checksByKey, isStorageFailing, logsByKey, storeEvents } from "./store.js";

/**
 * What the phone can say about a round.
 * @typedef {object} Report
 * @property {RoundLog} log
 * @property {RoundResult["status"] | "live" | "checking" | "uncut"} status
 * @property {string} headline
 * @property {string[]} details
 * @property {string[]} failures a sentence for each
 * @property {number} redealCount by the phone's own reveals
 */

const MAX_LISTED_ROUNDS = 5; // in an alert or a notice

const STATUS_LABELS = { verified: "✓ Checked", unverified: "Not verified", failed: "✗ FAILED", live: "In play", checking: "Checking…", uncut: "No check" };
const PENDING_HEADLINES = {
  live: "This phone checks the round when it ends.",
  checking: "Checking this round…",
  uncut: "This table has no cut, so this phone cannot check its draws.",
};

/** @type {Set<string>} the keys of the open disclosures; a closed one's content is not rendered */
const openKeys = new Set();

/**
 * Builds the report of one round.
 * @param {RoundLog} log
 * @returns {Report}
 */
function buildReport(log) {
  const check = checksByKey.get(log.key);
  const logFindings = listLogFindings(log);
  const result = check && addFailures(check.result, logFindings);
  const failures = (result ? listFailures(result) : logFindings).map(describeFinding);
  const isCurrent = result && (result.status === "failed" || (!isUnchecked(log) && (result.status === "verified" || !isLive(log))));
  if (isCurrent) return { log, status: result.status, ...describeResult(result), failures, redealCount: result.redealCount };

  // One deck may still be proved: the one in play or, before that, the last.
  const code = log.views[0]?.code;
  const redealCount = code ? log.reveals.filter(({ digest }) => formatCode(digest) !== code).length : Math.max(log.reveals.length - 1, 0);
  if (failures.length > 0) return { log, status: "failed", headline: `This round FAILED the check. ${failures[0]}`, details: failures.slice(1), failures, redealCount };
  const status = !log.hasCut ? "uncut" : isLive(log) ? "live" : "checking";
  return { log, status, headline: PENDING_HEADLINES[status], details: [], failures, redealCount };
}

/**
 * Builds the reports of all rounds: those of the current table first, and the latest first.
 * @param {GuestBoard | undefined} board
 * @returns {Report[]}
 */
export function buildReports(board) {
  const logs = [...logsByKey.values()].sort((a, b) => b.time - a.time);
  const seriesOrder = [...new Set([board?.table, ...logs.map((log) => log.series)])];
  return logs.sort((a, b) => seriesOrder.indexOf(a.series) - seriesOrder.indexOf(b.series) || b.round - a.round).map(buildReport);
}

/** Reports whether log is of this table, or of tonight. @type {(log: RoundLog, board?: GuestBoard) => boolean} */
const isRecent = (log, board) => log.series === board?.table || log.time > Date.now() - EVENING_MS;

/** Formats a round, with its table if that is not the current one. @type {(log: RoundLog, board?: GuestBoard) => string} */
const formatRound = (log, board) => `Round ${log.round}${log.series === board?.table ? "" : ` of ${log.tableName ? `“${log.tableName}”` : "another game"}`}`;

/** Returns the greater of the phone's count of redeals and the host's. @type {(report: Report) => number} */
const countRedeals = ({ log, redealCount }) => Math.max(redealCount, log.announcedRedealCount);

/** Renders the button that saves a table's receipt. @type {(series: string) => HTMLElement} */
const renderSaveButton = (series) => h("button.save-receipt", { onclick: () => saveReceipt(series) }, "Save my receipt");

/** Lists the recent rounds that have failed. @type {(reports: Report[], board?: GuestBoard) => Report[]} */
export const listFailedReports = (reports, board) => reports.filter(({ log, status }) => status === "failed" && isRecent(log, board));

/**
 * Renders the alert about the rounds that have failed, if any.
 * @param {Report[]} reports
 * @param {GuestBoard | undefined} board
 * @returns {Content}
 */
export function renderAlert(reports, board) {
  const failed = listFailedReports(reports, board);
  return failed.length > 0 && h("section.stack", { id: "alarm", role: "alert" },
    h("h2", "This phone caught the laptop breaking the rules"),
    failed.slice(0, MAX_LISTED_ROUNDS).map(({ log, failures }) => h("p", h("b", `${formatRound(log, board)}: `), failures.join(" "))),
    failed.length > MAX_LISTED_ROUNDS && h("p", `${formatCount(failed.length - MAX_LISTED_ROUNDS, "more round")} failed too.`),
    h("p", "Save your receipt, tell the organiser, and ask other guests what their phones say. You can keep playing."),
    renderSaveButton(failed[0].log.series));
}

/**
 * Renders the check of the round that has just ended, and whatever was not verified tonight.
 * @param {Report[]} reports
 * @param {GuestBoard | undefined} board
 * @returns {Content}
 */
export function renderCheckNotices(reports, board) {
  const current = board && reports.find(({ log }) => log.key === formatRoundKey(board.table, board.round) && log.hasCut && !isLive(log));
  const recent = reports.filter(({ log }) => isRecent(log, board));
  const redealt = recent.filter((report) => countRedeals(report) > 0);
  const unverified = recent.filter((report) => report !== current && report.status === "unverified");
  const unshown = recent.filter(({ log, status }) => status === "verified" && checksByKey.get(log.key).result.isUnshown);
  /** Formats the rounds of some reports. @type {(listed: Report[]) => string} */
  const formatRounds = (listed) => formatList([
    ...listed.slice(0, MAX_LISTED_ROUNDS).map(({ log }) => formatRound(log, board).replace("R", "r")).reverse(),
    ...(listed.length > MAX_LISTED_ROUNDS ? [`${listed.length - MAX_LISTED_ROUNDS} more`] : []),
  ]);
  return h(".check-notices", { role: "status" },
    current && h("p.notice", { id: "check", class: current.status }, h("b", current.headline),
      current.status === "verified" && checksByKey.get(current.log.key).result.digits && [" ", current.details[0]]),
    unverified.length > 0 && h("p.notice.unverified", { id: "unverified" }, h("b", "Not verified: "), `${formatRounds(unverified)}. See “Your evening” below.`),
    unshown.length > 0 && h("p.notice", { id: "unshown" }, h("b", "Cut, but not shown on this phone: "),
      `${formatRounds(unshown)}. That is normal if it was asleep. If the room played no such round, tell the organiser.`),
    redealt.length > 0 && h("p.notice.unverified", { id: "redeals" },
      h("b", `${formatCount(redealt.reduce((sum, report) => sum + countRedeals(report), 0), "redeal")} so far, `),
      `in ${formatRounds(redealt)}. A lost connection can cause one. If it keeps happening, ask the host to use dice.`));
}

/**
 * Renders the current round's draw code, and the phone's part in its cut.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {Content}
 */
export function renderCut(board, guest) {
  if (!hasAudienceCut(board)) return false;
  const { code: announcedCode = "", digits, due, redeals } = board.cut ?? {};
  const reveals = logsByKey.get(formatRoundKey(board.table, board.round))?.reveals ?? [];
  const ownCodes = reveals.map(({ digest }) => formatCode(digest));
  // A deck for dice is stored without a nonce, and a host can choose all of it.
  const didCut = reveals.some(({ digest, nonce }) => nonce && formatCode(digest) === announcedCode);
  // The host's code is shown in place of the phone's only if the host admits to a redeal.
  const code = ownCodes.includes(announcedCode) || (announcedCode && redeals > 0) ? announcedCode : ownCodes.at(-1) ?? announcedCode;
  let hint = "It should match the big screen.";
  if (due) hint = "Dice will cut this deck. Before they roll, see that this matches the big screen.";
  else if (digits) hint = `The dice showed ${digits}. Both should match the big screen.`;
  else if (didCut && board.phase !== "over") hint = "You cut this deck. The code should match the big screen.";
  return h(".cut",
    code && h("p", { id: "draw-code" }, "Draw code ", renderDrawCode(code), hint),
    announcedCode && code !== announcedCode && h("p.notice.unverified", { id: "other-code" }, "The laptop is playing a deck that you did not cut: ", renderDrawCode(announcedCode)),
    guest.cuts === false && h("p", { id: "not-asked" }, "This phone missed a cut, so it is not asked again until the host allows it. It still checks every round."),
    isStorageFailing() && h("p.notice.unverified", { id: "storage" },
      "This phone’s storage is full or switched off, so it may not cut the deck. It still checks each round. Save your receipt before you close this page."));
}

/**
 * Renders a details element whose content exists only while it is open.
 * @param {string} selector
 * @param {string} key
 * @param {Content} summary
 * @param {() => Content} renderContent
 * @returns {HTMLElement}
 */
function renderDisclosure(selector, key, summary, renderContent) {
  /** Tracks the element's state. @type {(event: Event) => void} */
  const ontoggle = ({ currentTarget }) => {
    // Each render creates an open element, which also fires this event.
    if (!currentTarget.isConnected || currentTarget.open === openKeys.has(key)) return;
    if (currentTarget.open) openKeys.add(key);
    else openKeys.delete(key);
    storeEvents.dispatchEvent(new Event("change"));
  };
  return h(selector, { key, open: openKeys.has(key), ontoggle }, h("summary", summary), openKeys.has(key) && renderContent());
}

/**
 * Renders one round: by its record if that is verified, and otherwise as the phone showed it.
 * @param {Report} report
 * @returns {Content}
 */
function renderRound({ log, status, headline, details }) {
  const { summary, result } = checksByKey.get(log.key) ?? {};
  const [view] = log.views;
  const shownPrizes = view?.prizes.map((prize, index) => {
    const win = view.wins.find((candidate) => candidate.prize === index);
    return { ...prize, ball: win?.ball, winners: win?.names };
  });
  const { balls = [], prizes = [] } = (summary && (status === "verified" || !view) ? summary : view && { balls: view.balls, prizes: shownPrizes }) ?? {};
  const calls = view?.balls.length > balls.length ? view.balls : balls; // a pass-over adds calls
  const awards = prizes.map((_, index) => (log.awards ?? []).filter((award) => award.prize === index));
  const annotatedPrizes = prizes.map((prize, index) => ({ ...prize, passed_over: awards[index].flatMap((award) => award.passed) }));
  /** Formats a prize's last award, if it has one after a pass-over. @type {(award?: import("./log.js").ShownAward) => string | false} */
  const formatAward = (award) => award?.ball > 0 && !log.cancelReason && ` Awarded to ${formatList(award.names)}, on the ${formatCallOrdinal(award.ball)}.`;
  const tickets = log.holdings.length > 0 ? log.holdings.flatMap((holding) => holding.tickets) : summary?.tickets ?? [];
  const rules = summary?.format.rules ?? log.layout?.rules;
  const columns = { 75: 5, 90: 9 }[rules] ?? Math.min(Math.max(log.layout?.columns >>> 0 || 5, 1), 25);
  const code = view?.code || result?.code;
  return h(".stack",
    h("p", h("b", headline), " ", details.join(" ")),
    log.announcedRedealCount > 0 && h("p", `The host announced ${formatCount(log.announcedRedealCount, "redeal")}.`),
    h("ul.winners", prizes.map((prize, index) =>
      h("li", h("b", `${formatPrizeName(prize)}. `), prize.ball ? `${formatWinners(prize)}, on the ${formatCallOrdinal(prize.ball)}.` : "Not won.",
        formatAward(awards[index].at(-1))))),
    formatAnnotations({ prizes: annotatedPrizes, cancel_reason: log.cancelReason }).map((sentence) => h("p", sentence)),
    calls.length > 0 && h("p.calls", h("b", `Calls (${calls.length}): `), calls.join(", ")),
    tickets.map((ticket, index) => h("section", h("p.caption", `Your ticket ${index + 1}`), renderTicket({ rules, columns, balls: calls }, ticket))),
    code && h("p.cut", "Draw code ", renderDrawCode(code)));
}

/**
 * Renders the rounds of one table, and the way to its receipt.
 * @param {Report[]} reports
 * @returns {HTMLElement}
 */
function renderTable(reports) {
  const { series, tableName, time } = (reports.find(({ log }) => log.tableName) ?? reports[0]).log;
  return h("section.stack", { key: series },
    h("h3", `${tableName || "Another game"}, ${new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "long" })}`),
    h("", reports.map((report) => renderDisclosure("details.round", report.log.key,
      [`Round ${report.log.round}: `, h("span", { class: report.status }, STATUS_LABELS[report.status]), countRedeals(report) > 0 && `, ${formatCount(countRedeals(report), "redeal")}`],
      () => renderRound(report)))),
    reports.some(({ log }) => isInReceipt(log)) && renderSaveButton(series));
}

/**
 * Renders every round that the phone keeps, if there is any.
 * @param {Report[]} reports
 * @param {GuestBoard | undefined} board
 * @returns {Content}
 */
export function renderEvening(reports, board) {
  const verifiedCount = reports.filter(({ log, status }) => status === "verified" && isRecent(log, board)).length;
  const allSeries = [...new Set(reports.map(({ log }) => log.series))];
  return reports.length > 0 && renderDisclosure("details.card.evening", "evening",
    `Your evening${verifiedCount > 0 ? ` (${verifiedCount} checked)` : ""}`,
    () => h(".stack",
      allSeries.map((series) => renderTable(reports.filter(({ log }) => log.series === series))),
      h("small", "Anyone can test a receipt with ", h("a", { href: "/checker", target: "_blank" }, "the checker"), ", on this laptop or any other.")));
}

/**
 * Renders what the guest still trusts.
 * @param {GuestBoard} board
 * @returns {HTMLElement}
 */
export const renderTrustNotice = (board) => h("p.trust",
  hasAudienceCut(board)
    ? `This phone checks the draw itself, with this page from ${isRelayed ? "a watching laptop, which passes you on to " : ""}${board.seat}’s laptop. `
    : `This table has no cut, so you rely on ${board.seat}’s laptop for your tickets and the draw. `,
  board.others ? `${formatCount(board.others, "other laptop")} ${board.others > 1 ? "check" : "checks"} the draw.` : "No other laptop checks it.");
