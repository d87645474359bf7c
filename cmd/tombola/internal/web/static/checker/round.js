// One round of a receipt, in the checker.

import { h } from "../public/dom.js";
import { capitalize, formatCount } from "../public/format.js";
import { INCONCLUSIVE_CODES } from "../public/verify/check.js";
import { describeFinding, describeResult } from "../public/verify/describe.js";
import { MalformedError, parseRecord, parseRound } from "../public/verify/parse.js";
import { runAsync } from "../public/verify/task.js";

/** @typedef {import("../public/dom.js").Content} Content */
/** @typedef {import("../public/verify/types.js").DrawRecord} DrawRecord */
/** @typedef {import("../public/verify/types.js").RoundResult} RoundResult */

/** From the worst status to the best. */
export const STATUS_STYLES = {
  failed: { symbol: "✗", label: "FAILED", className: "bad" },
  unverified: { symbol: "?", label: "not verified", className: "" },
  verified: { symbol: "✓", label: "verified", className: "good" },
};

/** Bounds the elements that a hostile receipt can create. */
const MAX_LISTED_ITEMS = 60;

/**
 * @param {any} value a round of the receipt, not validated
 * @param {RoundResult} result
 * @returns {HTMLElement}
 */
export function renderRound(value, result) {
  const { symbol, label, className } = STATUS_STYLES[result.status];
  const { headline, details } = describeResult(result);
  const findingSentences = result.findings.map(describeFinding);
  const contents = h(".stack.contents");
  const showContents = async () => contents.replaceChildren(h(".stack", await renderContents(value)));
  return h("section.card.stack.round", { class: result.status },
    h("h3", { class: className }, `${symbol} Round ${Number.isInteger(value?.round) ? value.round : "with no number"}: ${label}`),
    h("p.headline", headline),
    result.findings.length > 0 && h("ul.rows.findings", result.findings.map(renderFinding)),
    h("p.muted", details.filter((sentence) => !findingSentences.includes(sentence)).join(" ")),
    result.code && h("p", "Code", h("br"), h("code", result.code), h("br"), h("small", "The projector showed the same code if the room played one game.")),
    result.digits && result.status === "failed" && h("p", "Dice ", h("code", result.digits)), // otherwise the details have them
    h("details", h("summary", { onclick: () => contents.hasChildNodes() || showContents() }, "Calls, tickets and winners"), contents));
}

/** @param {import("../public/verify/types.js").Finding} finding */
function renderFinding(finding) {
  let weight = finding.isSigned ? "Signed evidence" : "Not signed: the phone’s word";
  if (INCONCLUSIVE_CODES.includes(finding.code)) weight = "Could not be checked";
  return h("li", h("div", h("b", weight, ". "), describeFinding(finding), h("br"), h("small", h("code", finding.code), ": ", h("bdi", finding.detail))));
}

/**
 * Returns null for a MalformedError, which the round's findings already show.
 * @template T
 * @param {import("../public/verify/types.js").Task<T>} task
 * @returns {Promise<T | null>}
 */
const tryParse = (task) => runAsync(task).catch((error) => (error instanceof MalformedError ? null : Promise.reject(error)));

/**
 * @param {unknown} value
 * @returns {Promise<Content>}
 */
async function renderContents(value) {
  const round = await tryParse(parseRound(value));
  if (!round) return h("p", "This round cannot be read.");
  const { seen } = round;
  const { record, attestation } = (round.record !== null && (await tryParse(parseRecord(round)))) || { record: null, attestation: null };
  const balls = record?.balls ?? seen.balls;
  const ticketsByCells = new Map([...seen.tickets, ...(attestation?.tickets ?? [])].map((cells) => [cells.join(), cells]));
  const signer = record?.draw.seats.find((seat) => seat.id === attestation?.seat);
  return [
    renderCalls(record ? "Calls on record" : "Calls that the phone showed", balls),
    seen.balls.some((ball, i) => ball !== balls[i]) && renderCalls("Calls that the phone showed", seen.balls),
    h("h4", attestation?.guest ? ["Tickets of ", h("bdi", attestation.guest)] : "Your tickets"),
    renderLimited([...ticketsByCells.values()], (cells) => renderTicket(cells, balls, record?.draw.format.rules)),
    record && [h("h4", "Winners on record"), renderWinners(record)],
    attestation && [
      h("h4", "Signing key"),
      h("p", h("code", attestation.seat)),
      h("small", signer ? ["The record gives its seat the name “", h("bdi", signer.nick), "”. "] : "This key is not a seat of the deal. ",
        "To confirm whose key it is, give “tombola audit” the receipt and the table’s transcript."),
    ],
  ];
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => Content} renderItem
 * @returns {Content}
 */
function renderLimited(items, renderItem) {
  const omittedCount = items.length - MAX_LISTED_ITEMS;
  return items.length === 0 ? h("p.muted", "None.") : [items.slice(0, MAX_LISTED_ITEMS).map(renderItem), omittedCount > 0 && h("p.muted", `And ${omittedCount} more.`)];
}

/** @type {(title: string, balls: number[]) => Content} */
const renderCalls = (title, balls) => [h("h4", `${title}: ${formatCount(balls.length, "ball")}`), h("ol.calls", balls.map((ball) => h("li", ball)))];

/**
 * @param {number[]} cells
 * @param {number[]} balls
 * @param {string | undefined} rules
 */
function renderTicket(cells, balls, rules) {
  const columnCount = rules !== "classic" && cells.length === 27 ? 9 : 5;
  return h(".ticket", { style: { "--columns": columnCount } }, cells.map((n) => h(n && balls.includes(n) ? "mark" : "span", n || "")));
}

/** @param {DrawRecord} record */
function renderWinners({ draw, openings, balls, wins }) {
  const holders = openings.flatMap((opening, i) => opening.tickets.map((ticket) => ticket.guest || draw.seats[i].nick));
  return h("ul.rows.winners", draw.prizes.map(({ pattern, award }, i) => h("li", h("div",
    h("b", h("bdi", capitalize(pattern.name))), award && [" (", h("bdi", award), ")"],
    wins[i].ball === 0 ? ": not won" : [
      `, on call ${wins[i].ball} (ball ${balls[wins[i].ball - 1] ?? "missing"}): `,
      renderLimited(wins[i].tickets, (ticketIndex, j) => [j > 0 && ", ", h("bdi", holders[ticketIndex] ?? "a ticket that does not exist")]),
    ]))));
}
