// The projector view. The audience sees it, so it shows no data that is private to the host.
/** @import { Page, TableState } from "../types.js" */
/** @import { BingoState, Prize } from "./types.js" */
import {
  concealHeldWins, formatAlternativeCount, formatAnnotations, formatCallOrdinal, formatNames, formatPrizeName, getOpenPrize, listLastBallPrizes,
  renderBall, renderCallsBoard, renderPatternDiagram, renderPreviousCalls, renderTicket, renderDrawCode,
} from "../public/bingo.js";
import { h } from "../public/dom.js";
import { capitalize, formatCount, formatSentence } from "../public/format.js";
import { formatTrustLine, listTableTimeline } from "../membership.js";
import { renderSpeechButton, updateCaller } from "./caller.js";
import {
  ROLL_INSTRUCTION, formatDealStatus, formatDiceReason, formatRedeals, renderCutExplanation, renderCutLine, renderRollForm,
} from "./cut.js";
import { getGuestURL, renderQRCode, shortenURL } from "./guests.js";
import { formatClaim } from "./text.js";

/**
 * Renders the projector view.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderProjector(state, page) {
  updateCaller(page);
  const { table, node } = page;
  const joinURL = node.guest_listener.open && !state.locked && !state.ended && table.nick && state.limit > 1 && getGuestURL(node.guest_listener);
  const showsResults = state.ended && !state.failure_reason;
  return h(".projector", { key: "projector" },
    h("header", h("h1", table.name), h("p", state.round > 0 && !showsResults && `Round ${state.round}`),
      h("nav", renderSpeechButton(), h("button", { onclick: toggleFullscreen }, "Full screen"), h("a.button", { href: "#" }, "Desk"))),
    table.called_off ? h("main.greeting", { key: "called-off" }, h("h2", "This game was called off"))
      : state.round === 0 ? renderWelcome(state, joinURL) : showsResults ? renderFinalResults(state)
        : state.cut.due ? renderCeremony(state, page) : renderRound(concealHeldWins(state), joinURL),
    renderFooter(state, table, showsResults));
}

/**
 * Renders any warnings, the line about the cut with its details, and the draw code.
 * @param {BingoState} state
 * @param {TableState} table
 * @param {boolean} showsResults whether the screen shows all rounds, and not the last
 * @returns {HTMLElement}
 */
function renderFooter(state, table, showsResults) {
  const timeline = listTableTimeline(table);
  const warnings = [
    ...timeline.filter(({ isWarning }) => isWarning).map(({ text }) => text),
    table.missing && `Paused: waiting for ${formatNames(table.missing) || "the other laptops"}.`,
    table.error && "This laptop has stopped playing, so this screen no longer follows the game.",
    ...table.convicted.map(({ nick }) => `${nick} was caught cheating.`),
  ].filter(Boolean);
  const annotations = showsResults ? [] : formatAnnotations(state);
  return h("footer",
    annotations.length > 0 && h("p", { id: "annotations", role: "status" }, annotations.join(" ")),
    warnings.length > 0 && h("p.bad", warnings.join(" ")),
    !table.called_off && h(".assurance",
      h("details", { id: "cut", onkeydown: closeOnEscape },
        h("summary", showsResults && state.round > 0 && `Round ${state.round}: `, renderCutLine(state)),
        h(".stack", { tabindex: 0 },
          renderCutExplanation(state),
          formatRedeals(state) && h("p", formatRedeals(state)),
          state.checking > 1 && h("p", formatTrustLine(table)),
          h("p", { id: "changes" }, timeline.map(({ text }) => `${text} `)))),
      state.cut.code && !state.cut.due ? h("p", h("small", "Code "), renderDrawCode(state.cut.code)) : null));
}

/**
 * Closes the details element that handles event, if its key is Escape.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function closeOnEscape(event) {
  if (event.key === "Escape") event.currentTarget.open = false;
}

/**
 * Renders the dice ceremony: the draw code, the roll and the entry of its digits.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderCeremony(state, page) {
  return h("main.ceremony", { key: "ceremony" },
    h(".stack", h("h2", "Cut the deck with dice"),
      formatDiceReason(state) && h("p.reason", formatDiceReason(state)),
      h("ol",
        h("li", "The deck is fixed. Note or photograph its code:", renderDrawCode(state.cut.code)),
        h("li", ROLL_INSTRUCTION),
        h("li", renderRollForm(state, page)))),
    renderQRCode(state.cut.code));
}

/**
 * Enters or exits full-screen mode. A refusal by the browser is ignored.
 * @returns {void}
 */
function toggleFullscreen() {
  const request = document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  request.catch(() => {});
}

/**
 * Renders the join instructions that are shown before the first round.
 * @param {BingoState} state
 * @param {string | false} joinURL falsy if no guest can join
 * @returns {HTMLElement}
 */
function renderWelcome(state, joinURL) {
  return h("main.greeting", { key: "welcome" },
    h(".stack", h("h2", "Welcome to bingo"),
      joinURL
        ? [h("ol", h("li", "Join our Wi-Fi."), h("li", "Point your camera at the code."), h("li", "Type your name.")), h("p", "Or open ", h("b.address", shortenURL(joinURL)))]
        : h("p", "We start shortly."),
      h("p.muted", state.guests.length > 0 && `${formatCount(state.guests.length, "player")} so far. Welcome, ${state.guests.at(-1).name}!`)),
    joinURL && renderQRCode(joinURL));
}

/**
 * Formats the status line below the last ball.
 * @param {BingoState} state
 * @returns {string}
 */
function formatRoundStatus(state) {
  if (state.failure_reason) return formatSentence(state.failure_reason);
  if (state.phase === "dealing") return formatDealStatus(state);
  if (state.cancel_reason) return "Round cancelled";
  const invalidClaim = state.claims.findLast((claim) => !claim.valid && claim.ball === state.balls.length);
  if (invalidClaim) return formatClaim(invalidClaim);
  return state.balls.length ? formatCallOrdinal(state.balls.length) : "Eyes down!";
}

/**
 * Renders the calls, and below them the winners of the last ball or else the current prize.
 * @param {BingoState} state
 * @param {string | false} joinURL falsy if no guest can join
 * @returns {HTMLElement}
 */
function renderRound(state, joinURL) {
  const wonPrizes = listLastBallPrizes(state);
  const prize = getOpenPrize(state);
  return h("main.round", { key: "round", class: wonPrizes.length > 0 && "won" },
    h(".calls",
      h(".current", renderBall(state, state.balls.at(-1), `${state.balls.length}/${state.repeats}`)),
      h("p.note", formatRoundStatus(state)), renderPreviousCalls(state, 5)),
    renderCallsBoard(state),
    wonPrizes.length > 0 && renderWinners(state, wonPrizes),
    h(".under",
      prize
        ? h(".target", h("figure", renderPatternDiagram(state, prize.pattern, state.balls.length), h("figcaption", formatAlternativeCount(prize.pattern))),
          h("", h("small", wonPrizes.length ? "Next" : "Playing for"), h("h2", capitalize(prize.pattern.name)), h("p", prize.award)))
        : h(".target", h("h2", state.failure_reason || state.cancel_reason ? "Round stopped" : "That’s the round")),
      joinURL && h(".invite", h("p", h("small", "Join the next round"), h("b", shortenURL(joinURL))), renderQRCode(joinURL))));
}

/**
 * Replaces the space and the hyphen in a paper ticket's name with non-breaking ones.
 * @param {string} name
 * @returns {string}
 */
const preventSerialWrap = (name) => name.replace(/^paper (\d+)-/, "paper\u00a0$1\u2011");

/**
 * Renders the winners of wonPrizes, and a winning ticket if their names leave space for it.
 * @param {BingoState} state
 * @param {Prize[]} wonPrizes not empty
 * @returns {HTMLElement}
 */
function renderWinners(state, wonPrizes) {
  const hasLongText = wonPrizes.length > 1 || wonPrizes[0].winners.join().length > 30;
  return h(".cheer", { class: hasLongText && "crowded" },
    h(".announcement",
      h("h2", "Bingo!"),
      wonPrizes.map((prize) => h("",
        h("p.names", formatNames(prize.winners.map(preventSerialWrap), 12)),
        h("p", formatPrizeName(prize), prize.winners.length > 1 && ` (shared by ${prize.winners.length})`)))),
    !hasLongText && state.rules !== "classic" && renderTicket(state, state.winning, { winningCells: state.winning_cells }));
}

/**
 * Renders the winners of all rounds, after the table has ended.
 * @param {BingoState} state
 * @returns {HTMLElement}
 */
function renderFinalResults(state) {
  const items = state.results.flatMap(({ round, prizes, failure_reason, cancel_reason }) =>
    prizes.map((prize) => h("li", h("small", `Round ${round}${failure_reason ? " (abandoned)" : ""} · ${formatPrizeName(prize)}`), h("b", formatNames(prize.winners) || (cancel_reason ? "Cancelled" : "Not awarded")))));
  return h("main.finale", { key: "finale", class: items.length > 6 && "many" }, h("h2", "This evening’s winners"), h("ul", items));
}
