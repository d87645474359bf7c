// The Game tab of a bingo table. Only the host's has controls.
/** @import { Content } from "../public/dom.js" */
/** @import { Page } from "../types.js" */
/** @import { BingoState } from "./types.js" */
import {
  formatAnnotations, formatCallOrdinal, formatNames, formatPrizeName, renderBall, renderCallsBoard, renderPreviousCalls, renderPrizeList, renderTicket,
} from "../public/bingo.js";
import { h, renderSelect } from "../public/dom.js";
import { formatCount, formatList, formatSentence } from "../public/format.js";
import { renderOwnerButtons } from "../membership.js";
import { renderTranscriptLink } from "../panels.js";
import { renderAwardOptions, renderClaims, renderDeskWinners } from "./awards.js";
import { advanceRound, renderSpeechButton, repeatLastCall, toggleAutoCall, updateCaller } from "./caller.js";
import { formatDealStatus, renderCutCard, renderDeskCeremony } from "./cut.js";
import { renderCustodyNotice, renderGuestAccessButton } from "./guests.js";
import { renderTicketCheckForm } from "./paper.js";
import { renderRoundSetup } from "./setup.js";
import { formatTicketCounts } from "./text.js";

/**
 * Renders the Game tab. Through updateCaller, it also binds the shortcuts and speaks a new call.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderGame(state, page) {
  updateCaller(page);
  const canStartRound = state.hosting && state.next > 0;
  return h(".columns.desk",
    h(".stack",
      renderCustodyNotice(page),
      state.round === 0 ? renderChecklist(state, page) : renderCurrentCall(state, page),
      state.round > 0 && canStartRound && renderRoundSetup(state, page),
      state.round > 0 && !canStartRound && state.prizes.length > 0 && h("section.card", renderPrizeList(state)),
      renderAwardOptions(state, page),
      state.own.length > 0 && h("section.card.stack.own", h("h3", "Your ticket"), state.own.map((ticket) => renderTicket(state, ticket)))),
    h(".stack",
      state.round > 0
        ? h("section.card.stack", renderCallsBoard(state), h("small", { id: "holdings" }, formatTicketCounts(state)))
        : canStartRound && renderRoundSetup(state, page),
      state.round > 0 && state.limit > 1 && page.table.nick ? renderTicketCheckForm(state, page) : null,
      state.round > 0 && renderCutCard(state, page),
      state.results.length > 0 && renderResults(state, page)));
}

/**
 * Renders a link that opens the projector's window.
 * @param {string} label
 * @returns {HTMLElement}
 */
const renderProjectorLink = (label) => h("a.button", { href: "/#projector", target: "projector" }, label);

/**
 * Renders one item of the checklist.
 * @param {string} title
 * @param {string} description
 * @param {Content} [control]
 * @returns {HTMLElement}
 */
const renderChecklistItem = (title, description, control) => h("li", h(".grow", h("b", title), h("p.muted", description)), control);

/**
 * Renders the checklist that is shown before the first round.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderChecklist(state, page) {
  const { table, node } = page;
  const canHoldGuestTickets = table.nick && state.limit > 1;
  const otherNicks = table.players.map((player) => player.nick).filter((nick) => nick !== table.nick);
  return h("section.card.stack", { key: "preparing" },
    h("h2", state.ended ? "This table has ended" : state.hosting ? "Get the room ready" : "Waiting for the first round"),
    h("ul.rows",
      renderChecklistItem("Projector", "Drag its window to the big screen.", renderProjectorLink("Open")),
      canHoldGuestTickets ? renderChecklistItem("Phones",
        node.guest_listener.open ? `${formatCount(state.guests.length, "guest")} so far. They scan the code on the projector.` : "Phones on this Wi-Fi are shut out for now.",
        node.guest_listener.open ? h("a.button", { href: "#phones" }, "See them") : renderGuestAccessButton(page)) : null,
      canHoldGuestTickets ? renderChecklistItem("Paper tickets", `${state.sold || "None"} registered as sold.`, h("a.button", { href: "#paper" }, "Register")) : null,
      renderChecklistItem("Other laptops", (otherNicks.length ? `${formatList(otherNicks)} ${otherNicks.length > 1 ? "are" : "is"} here. ` : "None is here. ") +
        (table.free ? `${formatCount(table.free, "seat")} free${state.hosted || table.closed ? "" : "; the game starts when all are taken"}.` : ""),
      table.owner && otherNicks.length > 0 && h("a.button", { href: "#players" }, "See them"))),
    h(".row", renderOwnerButtons(table, !state.hosting)));
}

/**
 * Formats the status line of the current round.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {string}
 */
function formatRoundStatus(state, { table }) {
  if (state.failure_reason) return formatSentence(state.failure_reason);
  if (state.phase === "dealing") return formatDealStatus(state);
  if (state.phase === "over") return state.ended ? "The evening is over" : "Round over";
  if (state.balls.length) return formatCallOrdinal(state.balls.length);
  return table.nick && state.hosting ? "Dealt. Eyes down!" : "Eyes down!";
}

/**
 * Renders which other seats block the round, if any. The stylesheet delays its appearance.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
function renderBlockedNotice(state, { table }) {
  const blockingNicks = (table.waiting.from ?? []).filter((nick) => nick !== table.nick);
  const isBlocked = (state.phase === "dealing" || state.pending) && !state.cut.due && blockingNicks.length > 0 && table.connectivity === "connected" && !table.missing;
  const mayAwaitPhones = state.sealing && state.cut_method === "phones";
  return isBlocked && h("p.notice.held", { key: table.waiting.for },
    `Waiting for ${formatList(blockingNicks)}${mayAwaitPhones ? ", or for phones there" : ""}. Is ${blockingNicks.length > 1 ? "each" : "that"} laptop awake, and on the network?`);
}

/**
 * Renders the last ball, its winners and claims, and the host's controls.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderCurrentCall(state, page) {
  const annotations = formatAnnotations(state);
  const canCall = state.hosting && state.phase === "playing";
  return h("section.card.stack", { key: "calling" },
    h(".calling",
      h(".current", { id: "ball", "aria-live": "polite" }, renderBall(state, state.balls.at(-1), `${state.balls.length}/${state.repeats}`)),
      h(".grow.stack", h("", h("h2", `Round ${state.round}`), h("p", { id: "status" }, formatRoundStatus(state, page))), renderPreviousCalls(state, 5))),
    canCall && renderCallControls(state, page),
    renderDeskWinners(state, page),
    state.cut.due && renderDeskCeremony(state, page),
    state.awaited.length > 0 && h("p.notice.held", { key: "awaited" },
      `No answer yet from ${formatNames(state.awaited, 6)}. In a few seconds the round is dealt again; their tickets stay in.`),
    renderClaims(state, page),
    annotations.length > 0 && h("p.notice", { id: "annotations", role: "status" }, annotations.join(" ")),
    renderBlockedNotice(state, page),
    h(".row.small", renderProjectorLink("Projector"), renderSpeechButton(),
      canCall && h("small.grow", "Or use a clicker: forward calls, back repeats.")));
}

/**
 * Advances the round, but not for the second click of a double click.
 * @param {MouseEvent} event
 * @returns {void}
 */
function handleCallClick(event) {
  if (event.detail <= 1) advanceRound();
}

/**
 * Renders the call, repeat and auto-call controls.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderCallControls(state, page) {
  const intervals = [...new Set([3, 4, 5, 6, 8, 10, 12, 15, 20, 30, state.pace, state.seconds])].sort((a, b) => a - b);
  const callLabel = state.held ? "Reveal" : state.closable ? "Close the round" : state.balls.length ? "Next ball" : "First ball";
  return h(".stack", { key: "controls" },
    h("button.primary.big", { id: "call", onclick: handleCallClick }, callLabel, h("kbd", "Space")),
    h(".row",
      h("button.grow", { id: "repeat", disabled: !state.balls.length, onclick: repeatLastCall }, "Repeat", h("kbd", "R")),
      h("button.grow", { id: "timer", disabled: state.held || state.closable, class: state.timed && "running", onclick: toggleAutoCall }, state.timed ? "Pause" : "Start timer", h("kbd", "P")),
      renderSelect({ id: "pace", key: state.seconds, "aria-label": "Time between calls", onchange: (event) => page.postAction("pace", { seconds: Number(event.currentTarget.value) }) },
        intervals.map((seconds) => [seconds, seconds ? `every ${seconds} s` : "flat out"]), state.seconds)));
}

/**
 * Renders each past round's winners, or why it has none, newest first, and the transcript's link.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderResults(state, { table }) {
  return h("section.card.stack", { id: "results" },
    h("h2", "This evening’s winners"),
    h("ul.rows", [...state.results].reverse().map((result) => h("li.result", h("b", `Round ${result.round}`), h(".grow",
      result.prizes.map((prize) => h("p", `${formatPrizeName(prize)} – `, h("b", formatList(prize.winners) || "not awarded"))),
      formatAnnotations(result).map((sentence) => h("p", sentence)),
      result.failure_reason ? h("p", formatSentence(result.failure_reason)) : result.prizes.length === 0 && h("p", "Nobody held a ticket."),
      result.dropped > 0 && h("small", `${formatCount(result.dropped, "deal")} begun and not played; see the log.`))))),
    h("", renderTranscriptLink(table.id, "Download the transcript")));
}
