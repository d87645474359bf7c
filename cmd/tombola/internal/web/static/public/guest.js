// The entry point of the guests' page.
/** @import { Content } from "./dom.js" */
/** @import { Report } from "./evening/view.js" */
/** @import { GuestBoard, GuestProgress, GuestState, Ticket, TicketProgress, Win } from "../bingo/types.js" */
import { isRelayed, sendRequest, subscribeToState } from "./api.js";
import {
  concealHeldWins, formatAlternativeCount, formatAnnotations, formatPrizeName, formatWin, formatWinners, getOpenPrize, listLastBallPrizes,
  renderBall, renderCallsBoard, renderPatternDiagram, renderPreviousCalls, renderPrizeList, renderTicket,
} from "./bingo.js";
import { createSubmitHandler, h, patchChildren, renderField, renderSelect, showToast } from "./dom.js";
import { resetRetryDelays, runCheckQueue, setCurrentBoard } from "./evening/check_queue.js";
import { handleCutRequest } from "./evening/cut.js";
import { recordState } from "./evening/recorder.js";
import { loadStore, storeEvents } from "./evening/store.js";
import { buildReports, listFailedReports, renderAlert, renderCheckNotices, renderCut, renderEvening, renderTrustNotice } from "./evening/view.js";
import { formatCount, formatSentence } from "./format.js";
import { formatFallbackURL, redeemFragment, renderFallbackCard, renderPersonalCode, renderRecoveryForm, requestJoin } from "./guest_session.js";
import { createStoredValue } from "./storage.js";
import { listTimelineEntries, renderTimelineCard } from "./timeline.js";

const FALLBACK_DELAY_MS = 3000; // longer than a reconnection after a brief outage

/** @type {{board?: GuestBoard, you?: GuestState | null, progress?: GuestProgress | null, cut?: any, isOffline?: boolean}} the latest events */
const state = {};
/** @type {{board?: GuestBoard, guest?: GuestState | null, progress?: GuestProgress | null}} the latest consistent events; only these are recorded and rendered */
let shown = {};
let isBoardStale = true; // until the present connection has sent one
let isStoreLoaded = false;
let alertedRoundCount = 0;
const manualMarking = createStoredValue("by-hand", false);
const storedMarks = createStoredValue("marks", /** @type {{round?: string, numbers?: string[]}} */ ({}));
const lastTableId = createStoredValue("played-at", "");
/** @type {{key?: string, count?: number}[]} by ticket: the last result of getMissingCount */
const missingCounts = [];
/** @type {number | undefined} runs from the start of an outage until it has lasted FALLBACK_DELAY_MS */
let outageTimer;
let isLongOutage = false;
let isNavigating = false;
const reconnect = subscribeToState("/guest/state", ["board", "you", "progress", "cut"], state, handleStateChange);

/**
 * Answers the cut, records the state, tracks an outage, and renders the page.
 * @param {string} [eventName] of the event that has arrived, if any
 * @returns {void}
 */
function handleStateChange(eventName) {
  if (state.isOffline) {
    isBoardStale = true;
    outageTimer ??= setTimeout(() => {
      isLongOutage = true;
      renderPage();
      scrollTo(0, 0);
    }, FALLBACK_DELAY_MS);
  } else {
    clearTimeout(outageTimer);
    outageTimer = undefined;
    isLongOutage = false;
  }
  if (eventName === "cut") {
    handleCutRequest(state.you ? state.cut : null, state.board?.cut, String(state.you?.name)); // only a guest gets the record
    return;
  }
  if (eventName === "board") isBoardStale = false;
  if (isStateConsistent()) {
    shown = { board: concealHeldWins(state.board), guest: state.you, progress: state.progress };
    if (shown.guest) recordState(shown.board, shown.guest);
  }
  updateCheckQueue();
  renderPage();
  followLeavingSeat();
}

/**
 * Tells the check queue which round is in play, once that and the earlier checks are known.
 * @returns {void}
 */
function updateCheckQueue() {
  if (isStoreLoaded && (shown.board || state.isOffline)) setCurrentBoard(shown.board ?? null, Boolean(state.isOffline));
}

/**
 * Reports whether the events, which arrive separately, describe one moment. Tickets must not be
 * shown with another deal's code or another call's balls.
 * @returns {boolean}
 */
function isStateConsistent() {
  const { board, you: guest, progress } = state;
  if (!board || isBoardStale) return false;
  return !guest || (guest.round === board.round && progress?.round === board.round && progress.balls === board.balls.length &&
    progress.tickets.length === guest.tickets.length && (guest.tickets.length === 0 || board.phase !== "dealing"));
}

/**
 * Moves to another seat if this one is leaving. Storage belongs to the origin, so the page stays
 * while it shows an alert. A relayed page never lets the seat replace it.
 * @returns {void}
 */
function followLeavingSeat() {
  const { board, you: guest } = state;
  if (!guest || !board?.leaving || board.ended || board.fallbacks.length === 0 || isNavigating) return;
  if (alertedRoundCount > 0 || isRelayed) return;
  isNavigating = true;
  location.replace(formatFallbackURL(board.fallbacks[0], guest));
}

/**
 * Updates the document from shown and the store.
 * @returns {void}
 */
function renderPage() {
  const { board, guest } = shown;
  const reports = buildReports(board);
  // The alert has its own root, so that no state that breaks the rest of the page can hide it.
  patchChildren(document.getElementById("alerts"), renderAlert(reports, board));
  const failedRoundCount = listFailedReports(reports, board).length;
  if (failedRoundCount > alertedRoundCount) scrollTo(0, 0);
  alertedRoundCount = failedRoundCount;
  if (board && guest && lastTableId.get() !== board.table) lastTableId.set(board.table);
  patchChildren(document.getElementById("app"),
    state.isOffline && board ? h(".banner", { role: "alert" }, "Reconnecting… A win still counts.") : null,
    !board ? renderWaitingPage(reports) : guest ? renderGame(board, guest, reports) : renderJoinPage(board, reports));
}

/**
 * Renders the page of a phone that has received no board.
 * @param {Report[]} reports
 * @returns {HTMLElement}
 */
const renderWaitingPage = (reports) => h("main",
  h("p.empty", state.isOffline ? "No game has started yet. Keep this page open, and it will appear." : "Connecting…"),
  state.isOffline && [renderCheckNotices(reports), renderEvening(reports)]);

/**
 * Joins, and reconnects the event stream with the session cookie. After a taken name, it
 * focuses the field for the personal code.
 * @param {{name: string, tickets: string}} values
 * @returns {Promise<void>}
 */
async function submitJoin({ name, tickets }) {
  if (await requestJoin(name, Number(tickets))) reconnect();
  renderPage();
  document.querySelector("#recovery[open]:has(.notice) [name=code]")?.focus();
}

/**
 * Renders the forms with which a guest joins, or redeems a code.
 * @param {GuestBoard} board
 * @param {Report[]} reports
 * @returns {HTMLElement}
 */
function renderJoinPage(board, reports) {
  const ticketOptions = Array.from({ length: Math.max(board.max_guest_tickets, 0) }, (_, index) =>
    [index + 1, formatCount(index + 1, "ticket") + (index === 5 && board.rules === "90" ? " (a whole strip)" : "")]);
  return h("main.welcome", { key: "welcome" },
    h("img", { src: "/public/icon.svg", alt: "" }), h("h1", `Bingo: ${board.name}`),
    lastTableId.get() === board.table && h("p.notice", "This phone has no tickets any more. The host has moved or removed them."),
    ticketOptions.length === 0
      ? h("p.notice", board.ended ? "This evening is over. Thank you for coming." : "No new players can join just now. Please ask the host.")
      : h("form.card.stack", { id: "join", onsubmit: createSubmitHandler(submitJoin) },
        renderField("Your name", h("input", { name: "name", required: true, maxlength: 32, autocomplete: "given-name", autocapitalize: "words" }),
          "It is shown to the room if you win, and kept in the game’s record."),
        ticketOptions.length > 1 ? renderField("How many tickets?", renderSelect({ name: "tickets" }, ticketOptions, 1)) : h("input", { type: "hidden", name: "tickets", value: 1 }),
        h("button.primary.big", { type: "submit" }, "Get my tickets")),
    renderRecoveryForm(reconnect),
    renderCheckNotices(reports, board),
    renderEvening(reports, board),
    renderTrustNotice(board));
}

/**
 * Renders the calls, tickets and wins of a guest who has joined.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @param {Report[]} reports
 * @returns {HTMLElement}
 */
function renderGame(board, guest, reports) {
  const prize = getOpenPrize(board);
  const roundWins = guest.wins.filter((win) => win.round === board.round);
  const previousWins = guest.wins.filter((win) => win.round !== board.round);
  const hasWonOnLastBall = roundWins.some((win) => win.ball === board.balls.length);
  const hasTickets = guest.tickets.length > 0;
  return h(".phone", { key: "playing", class: hasWonOnLastBall && "winning" },
    h("header",
      h(".current", { "aria-live": "polite" }, renderBall(board, board.balls.at(-1))),
      h(".grow",
        h("p.who", h("b", guest.name), board.round ? ` · Round ${board.round}` : ` · ${board.name}`),
        hasWonOnLastBall ? h("h2", "You have won!") : board.balls.length > 1 ? renderPreviousCalls(board, 4) : h("p", board.phase === "playing" ? "Eyes down!" : "Welcome!"))),
    h("main",
      isLongOutage && !board.ended && renderFallbackCard(board, guest),
      roundWins.length > 0 && h(".cheer", { id: "won", role: "alert" },
        h("h3", hasWonOnLastBall ? "Press Bingo, and shout!" : "You won in this round"), roundWins.map((win) => h("p", `${formatWin(win)}.`))),
      h("", { role: "status" }, renderNotices(board, guest, hasWonOnLastBall)),
      renderCheckNotices(reports, board),
      board.phase === "playing" && prize
        ? h(".target", renderPatternDiagram(board, prize.pattern, board.balls.length),
          h("p", "Playing for ", h("b", formatPrizeName(prize)), " ", board.rules === "75" && h("small", formatAlternativeCount(prize.pattern))))
        : null,
      hasTickets && board.phase === "playing" && renderMarkingControls(board, guest),
      h(".tickets", { class: `of${board.rules}` }, guest.tickets.map((ticket, ticketIndex) => renderGuestTicket(board, ticket, ticketIndex, shown.progress.tickets[ticketIndex]))),
      renderCut(board, guest),
      previousWins.length > 0 && h(".cheer", { id: "earlier-wins" }, h("h3", "You won earlier"), previousWins.map((win) => h("p", `${formatWin(win)}.`))),
      board.round > 0 && h("details.card", h("summary", `All calls (${board.balls.length}) and prizes`), renderCallsBoard(board), renderPrizeList(board)),
      renderEvening(reports, board),
      renderTimelineCard(listTimelineEntries(board.changes, board.abandoned)),
      renderPersonalCode(guest),
      renderTrustNotice(board)),
    hasTickets && h("footer", h("button.primary.big", { id: "bingo", onclick: claimBingo }, "Bingo!")));
}

/**
 * Formats why the guest is not playing, or returns false if the guest is.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {string | false}
 */
function formatIdleReason(board, guest) {
  const nextTickets = formatCount(guest.next, "ticket");
  if (board.failure_reason) return `This round is ${formatSentence(board.failure_reason).toLowerCase()}`;
  if (board.ended) return "That was the last round. Thank you for playing.";
  if (board.phase === "waiting") return `You are in. Your ${nextTickets} will appear here when the first round starts.`;
  if (board.cut?.due) return "The balls are shuffled. Waiting for the roll of the dice…";
  if (board.phase === "dealing") return "Shuffling the balls and dealing the tickets…";
  if (board.closable && !board.held) return "Waiting for the host to close the round. It is not checked until then.";
  if (board.phase === "over") return `Round ${board.round} is over. You get ${nextTickets} for the next one.`;
  return guest.tickets.length === 0 && `This round had already started. You play from the next one, with ${nextTickets}.`;
}

/**
 * Renders the prizes that others won on the last ball, and why the guest is not playing.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @param {boolean} hasWonOnLastBall
 * @returns {Content}
 */
function renderNotices(board, guest, hasWonOnLastBall) {
  const prizes = hasWonOnLastBall ? [] : listLastBallPrizes(board);
  const idleReason = formatIdleReason(board, guest);
  return [
    prizes.map((prize) => h("p.notice", h("b", `${formatPrizeName(prize)}. `), `Won: ${formatWinners(prize)}.`)),
    formatAnnotations(board).map((sentence) => h("p.notice.annotation", sentence)),
    idleReason && h("p.notice", idleReason),
  ];
}

/**
 * Formats the key of the round that stored marks belong to.
 * @param {GuestBoard} board
 * @returns {string}
 */
const formatRoundKey = (board) => `${board.table}/${board.round}`;

/**
 * Formats the key of one manual mark.
 * @param {number} ticketIndex
 * @param {number} number
 * @returns {string}
 */
const formatMarkKey = (ticketIndex, number) => `${ticketIndex}/${number}`;

/**
 * Loads the keys of the current round's manual marks.
 * @param {GuestBoard} board
 * @returns {Set<string>}
 */
const loadMarks = (board) => new Set(storedMarks.get().round === formatRoundKey(board) ? storedMarks.get().numbers : []);

/**
 * Stores the keys of the current round's manual marks, and renders the page.
 * @param {GuestBoard} board
 * @param {Iterable<string>} markKeys
 * @returns {void}
 */
function saveMarks(board, markKeys) {
  storedMarks.set({ round: formatRoundKey(board), numbers: [...markKeys] });
  renderPage();
}

/**
 * Adds a manual mark, or removes it if it exists.
 * @param {GuestBoard} board
 * @param {string} markKey
 * @returns {void}
 */
function toggleMark(board, markKey) {
  const marks = loadMarks(board);
  if (marks.has(markKey)) marks.delete(markKey);
  else marks.add(markKey);
  saveMarks(board, marks);
}

/**
 * Replaces the manual marks with the called numbers.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {void}
 */
function markCalledNumbers(board, guest) {
  saveMarks(board, guest.tickets.flatMap((ticket, ticketIndex) =>
    ticket.filter((number) => board.balls.includes(number)).map((number) => formatMarkKey(ticketIndex, number))));
}

/**
 * Returns how many numbers a ticket needs, counting only the called numbers that are marked.
 * If a called number is unmarked, it requests the count from the server, and returns the
 * previous one until the response arrives.
 * @param {GuestBoard} board
 * @param {Ticket} ticket
 * @param {number} ticketIndex
 * @param {TicketProgress} progress
 * @param {(number: number) => boolean} isMarked
 * @returns {number | undefined}
 */
function getMissingCount(board, ticket, ticketIndex, progress, isMarked) {
  const marks = ticket.map((number) => Number(board.balls.includes(number) && isMarked(number))).join("");
  const key = `${formatRoundKey(board)}/${board.open_prize}/${marks}`;
  if (ticket.every((number) => !board.balls.includes(number) || isMarked(number))) {
    missingCounts[ticketIndex] = { key, count: progress.to_go };
  } else if (missingCounts[ticketIndex]?.key !== key) {
    missingCounts[ticketIndex] = { key, count: missingCounts[ticketIndex]?.count };
    fetchMissingCount(missingCounts[ticketIndex], ticketIndex, marks);
  }
  return missingCounts[ticketIndex].count;
}

/**
 * Stores the server's count in entry. After a failure, the next render requests it again.
 * @param {{key?: string, count?: number}} entry
 * @param {number} ticketIndex
 * @param {string} marks a character for each cell: "1" if it is marked
 * @returns {Promise<void>}
 */
async function fetchMissingCount(entry, ticketIndex, marks) {
  try {
    // Not sendRequest, because the guest has not asked for anything and needs no toast.
    const response = await fetch("/guest/count", { method: "POST", body: JSON.stringify({ ticket: ticketIndex, marks }) });
    if (!response.ok) throw new Error(`/guest/count has status ${response.status}`);
    entry.count = await response.json();
  } catch {
    entry.key = undefined;
    return;
  }
  renderPage();
}

/**
 * Renders one of the guest's tickets, with how many numbers it needs for the current prize.
 * @param {GuestBoard} board
 * @param {Ticket} ticket
 * @param {number} ticketIndex
 * @param {TicketProgress} progress
 * @returns {HTMLElement}
 */
function renderGuestTicket(board, ticket, ticketIndex, progress) {
  const marks = loadMarks(board);
  const isManual = manualMarking.get();
  /** Reports whether number is shown as marked. @type {(number: number) => boolean} */
  const isMarked = (number) => (isManual ? marks.has(formatMarkKey(ticketIndex, number)) : board.balls.includes(number));
  const missingCount = progress.to_go && getMissingCount(board, ticket, ticketIndex, progress, isMarked);
  const caption = [progress.winner && "★ Winner", missingCount && `${missingCount} to go`].filter(Boolean).join(" · ");
  return h("section",
    h("p.caption", h("span", `Ticket ${ticketIndex + 1}`), h("b", caption)),
    renderTicket(board, ticket, {
      isMarked,
      onToggle: isManual ? (number) => toggleMark(board, formatMarkKey(ticketIndex, number)) : undefined,
      winningCells: progress.winning_cells,
    }));
}

/**
 * Renders the choice between automatic and manual marking.
 * @param {GuestBoard} board
 * @param {GuestState} guest
 * @returns {HTMLElement}
 */
function renderMarkingControls(board, guest) {
  /** Switches the marking mode. @type {(isManual: boolean) => void} */
  const setManualMarking = (isManual) => {
    if (isManual && !manualMarking.get()) markCalledNumbers(board, guest); // preserves the automatic marks
    manualMarking.set(isManual);
    renderPage();
  };
  return h(".stack.marking",
    h(".segments", { role: "group", "aria-label": "Marking" },
      h("button", { id: "automatic", "aria-pressed": !manualMarking.get(), onclick: () => setManualMarking(false) }, "Mark for me"),
      h("button", { id: "by-hand", "aria-pressed": manualMarking.get(), onclick: () => setManualMarking(true) }, "I’ll mark")),
    manualMarking.get() && h("small", "A missed number still counts. ", h("button.quiet", { onclick: () => markCalledNumbers(board, guest) }, "Catch me up")));
}

/**
 * Sends a bingo claim, and shows its result in a toast.
 * @returns {Promise<void>}
 */
async function claimBingo() {
  const claim = await sendRequest("/guest/bingo", {});
  if (!claim) return;
  if (claim.valid) showToast("Bingo! The host has heard you.");
  else if (claim.won) showToast(`Your ${claim.won} counts, and the host knows. Nothing new on this ball.`);
  else showToast("Not quite yet. No harm done: you are still in the game.");
}

/**
 * Starts a session if the URL's fragment has a valid code.
 * @returns {Promise<void>}
 */
async function startSessionFromFragment() {
  if (await redeemFragment()) reconnect();
}

/**
 * Loads what this or another tab has stored, and checks the rounds that are due.
 * @returns {Promise<void>}
 */
async function loadEvening() {
  await loadStore();
  isStoreLoaded = true;
  resetRetryDelays();
  updateCheckQueue();
  renderPage();
}

storeEvents.addEventListener("change", () => queueMicrotask(() => {
  runCheckQueue();
  renderPage();
}));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) loadEvening();
});
addEventListener("hashchange", startSessionFromFragment);
startSessionFromFragment();
loadEvening();
renderPage();
