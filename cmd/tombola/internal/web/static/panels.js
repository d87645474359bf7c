// The tabs that all games share.
/** @import { Content } from "./public/dom.js" */
/** @import { AuditResult, GameModule, Page, TimelineEntry } from "./types.js" */
import { sendRequest } from "./public/api.js";
import { h, renderField } from "./public/dom.js";
import { capitalize, formatCount, formatList, formatSentence } from "./public/format.js";
import { listTimelineEntries, renderTimeline, renderTimelineCard } from "./public/timeline.js";
import { canRemoveSeats, getSeatChangeTime, listTableTimeline, renderOwnerButtons, renderRemoveButton, renderStepAwayButton } from "./membership.js";
import { createJSONPoller, createPoller } from "./poller.js";

const pollLog = createJSONPoller("/api/log");
const pollStoredTables = createJSONPoller("/api/history");
const pollTimestamp = createPoller(async () => Date.now()); // a new URL makes the browser reload the graph

/** @type {AuditResult | undefined} */
let auditResult;
let isAuditPending = false;
/** @type {Map<string, TimelineEntry[]>} by table ID; filled on request, because each needs an audit */
const storedTimelines = new Map();

/**
 * Renders a scrollable HTML table.
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement}
 */
const renderDataTable = (headings, rows) =>
  h(".scroll", h("table", h("thead", h("tr", headings.map((text) => h("th", { scope: "col" }, text)))), h("tbody", rows)));

/**
 * Renders a link that downloads a table's transcript.
 * @param {string} tableId
 * @param {string} label
 * @returns {HTMLElement}
 */
export const renderTranscriptLink = (tableId, label) => h("a.button", { href: `/api/transcript/${tableId}`, download: true }, label);

/**
 * Renders the Players tab.
 * @param {Page} page
 * @returns {Content}
 */
export function renderPlayers(page) {
  const { table } = page;
  const canRemove = canRemoveSeats(page);
  return [
    h("section.card.stack",
      h("h2", "Players"),
      h("p.muted", "Each seat is one laptop, which checks the game for itself."),
      renderDataTable(["Seat", "Name", ...(canRemove ? ["Action"] : []), "Role", "Standing", "Card", "Fingerprint"], table.players.map((player) =>
        h("tr", h("td", player.seat), h("td", h("b", player.nick), player.nick === table.nick && " (you)"), canRemove && h("td", renderRemoveButton(player, page)),
          h("td", player.role, player.may_call && player.role === "player" && ", may call"), h("td", player.standing), h("td", player.holder),
          h("td", h("code", { title: player.fingerprint }, player.fingerprint.slice(0, 16)))))),
      table.free > 0 && !table.done && h("p", `${formatCount(table.free, "seat")} free.`, table.closed && ` A laptop that joins now plays ${getSeatChangeTime(page)}.`),
      h(".row", renderOwnerButtons(table), renderStepAwayButton(table))),
    renderTimelineCard(listTableTimeline(table)),
  ];
}

/**
 * Renders the Log tab.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderLog(page) {
  const entries = pollLog(page) ?? [];
  return h("section.card.stack",
    h(".row", h("h2.grow", "Log"), renderTranscriptLink(page.table.id, "Download the transcript")),
    h("p.muted", "The latest signed actions, newest first. The transcript has them all."),
    renderDataTable(["Round", "Who", "What", "Message"], entries.map((entry) =>
      h("tr", { class: !entry.valid && "bad" }, h("td", entry.round || "–"), h("td", h("b", entry.nick)), h("td", entry.text), h("td", h("code", entry.id.slice(0, 6)))))));
}

/**
 * Renders the Network tab.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderNetwork(page) {
  return h("section.card.stack",
    h("h2", "Network"),
    h("p.muted", page.table ? "The laptops at this table, and the links between them." : "The laptops in reach, and the links between them."),
    h("img.graph", { src: `/api/peers.svg?at=${pollTimestamp(page) ?? 0}`, alt: "A graph of the laptops and their links" }));
}

/**
 * Resumes a stored table, and switches to its Game tab.
 * @param {string} tableId
 * @returns {Promise<void>}
 */
async function resumeTable(tableId) {
  const response = await sendRequest("/api/resume", { id: tableId });
  if (response) location.hash = "";
}

/**
 * Switches to the audit tab, and audits a stored table.
 * @param {Page} page
 * @param {string} tableId
 * @returns {void}
 */
function auditStoredTable(page, tableId) {
  location.hash = "audit";
  runAudit(page, `/api/audit/${tableId}`);
}

/**
 * Renders the tab that lists the stored tables.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderHistory(page) {
  const storedTables = pollStoredTables(page);
  return h("section.card.stack",
    h("h2", "Past games"),
    storedTables?.length === 0 && h("p.empty", "No game has been played on this laptop yet."),
    h("ul.rows", (storedTables ?? []).map((table) => h("li", { key: table.id },
      h(".grow", h("b", table.name), h("small", ` #${table.id.slice(0, 6)}`),
        h("p.muted", `${capitalize(table.game)}, ${new Date(table.opened).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}: ${table.ended ? table.outcome : "not ended"}`),
        table.protocol === 1 && h("p.muted", "Protocol 1: it can be checked, but not resumed. To play on, open a new table.")),
      !page.table && table.protocol !== 1 && h("button.resume", { onclick: () => resumeTable(table.id) }, table.ended ? "Look again" : "Go back to it"),
      h("button.examine", { onclick: () => auditStoredTable(page, table.id) }, "Check"),
      renderTranscriptLink(table.id, "Transcript"),
      renderStoredTimeline(page, table.id)))));
}

/**
 * Lists the changes and abandoned rounds of an audited table.
 * @param {AuditResult} result
 * @returns {TimelineEntry[]}
 */
const listAuditTimeline = (result) =>
  listTimelineEntries(result.changes, result.rounds.map(({ verdict }) => verdict).filter(({ status }) => status === "abandoned"));

/**
 * Renders a stored table's timeline, which is loaded each time that the user expands it.
 * @param {Page} page
 * @param {string} tableId
 * @returns {HTMLElement}
 */
function renderStoredTimeline(page, tableId) {
  /** Audits the table, or collapses the element after an error. @type {(event: Event) => Promise<void>} */
  const loadTimeline = async ({ currentTarget: details }) => {
    if (!details.open) return;
    const result = await sendRequest(`/api/audit/${tableId}`);
    if (result) storedTimelines.set(tableId, listAuditTimeline(result));
    else details.open = false;
    page.render();
  };
  const entries = storedTimelines.get(tableId);
  return h("details.stored-changes", { ontoggle: loadTimeline }, h("summary", "Who came and went"),
    !entries ? h("p", "Checking…") : entries.length ? renderTimeline(entries) : h("p", "The seats and the rules never changed."));
}

/**
 * Requests an audit, and stores the response in auditResult.
 * @param {Page} page
 * @param {string} path
 * @param {File} [file] a transcript to upload
 * @returns {Promise<void>}
 */
async function runAudit(page, path, file) {
  auditResult = undefined;
  isAuditPending = true;
  page.render();
  auditResult = await sendRequest(path, file);
  isAuditPending = false;
  page.render();
}

/**
 * Renders the audit tab: a file input, and the latest result.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderAudit(page) {
  /** Audits the selected file. @type {(event: Event) => void} */
  const uploadTranscript = ({ currentTarget: { files } }) => {
    if (files[0]) runAudit(page, "/api/audit", files[0]);
  };
  return h("section.card.stack",
    h("h2", "Check a game"),
    h("p.muted", "Choose a transcript from any laptop. Every signature and proof in it is checked here, and the results are worked out afresh."),
    renderField("Transcript", h("input", { type: "file", id: "upload", onchange: uploadTranscript })),
    h(".stack", { id: "finding", "aria-live": "polite" },
      isAuditPending ? h("p", "Checking…") : auditResult && renderAuditResult(auditResult, page.games[auditResult.game])),
    h("p.muted", "For a guest’s receipt, ", h("a", { href: "/checker", target: "_blank" }, "open the checker"), "."));
}

/**
 * Renders an audit's status, its warnings and the verdict of each round.
 * @param {AuditResult} result
 * @param {GameModule | undefined} game
 * @returns {Content}
 */
function renderAuditResult(result, game) {
  const isComplete = result.status === "complete";
  const advice = result.status === "unsupported" ? "" : " Compare it with another laptop’s.";
  return [
    h("p.notice", { class: isComplete ? "good" : "bad" }, h("b", `${isComplete ? "✓" : "✗"} ${capitalize(result.status)}. `),
      isComplete ? `Every signature and proof in ${formatCount(result.messages, "message")} holds.` : formatSentence(result.reason) + advice),
    result.protocol === 1 && h("p", "This table uses protocol 1, whose guarantees are weaker than protocol 2’s. It is checked by protocol 1’s rules."),
    (result.warnings ?? []).map((warning) => h("p.notice.bad", formatSentence(warning))),
    result.other_rosters && h("p.notice.bad", "The opener also signed another roster. Another game may have been played under this table’s id, with other results."),
    result.name && h("p", h("b", `${result.name}. `), result.assurance),
    result.code && h("p", "Audit code ", h("code", result.code), ". Two laptops with the same code agree on every result."),
    renderTimelineCard(listAuditTimeline(result)),
    h("ul.rows", result.rounds.map(({ summary, verdict }) => h("li", h(".grow",
      h("p", h("b", `Round ${verdict.round}: `), `${summary}.`),
      (verdict.convicted ?? []).map(({ nick, detail }) => h("p.bad", `${nick} cheated: ${detail}.`)),
      verdict.absent?.length > 0 && h("p.muted", `Absent: ${formatList(verdict.absent)}.`),
      game?.renderVerdict?.(verdict))))),
  ];
}
