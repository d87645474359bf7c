// The desk's controls for winners and claims: reveal, pass over, dismiss and cancel.
/** @import { Content } from "../public/dom.js" */
/** @import { Page } from "../types.js" */
/** @import { BingoState, Prize } from "./types.js" */
import { formatCallOrdinal, formatPrizeName, formatWinners, listLastBallPrizes } from "../public/bingo.js";
import { createSubmitHandler, h, renderCheckbox, renderField, requestConfirmation } from "../public/dom.js";
import { advanceRound } from "./caller.js";
import { formatClaim } from "./text.js";

/**
 * Passes over winner for prize, if the host confirms it.
 * @param {BingoState} state
 * @param {Page} page
 * @param {Prize} prize
 * @param {string} winner
 * @returns {Promise<void>}
 */
async function confirmPassOver(state, page, prize, winner) {
  const effect = prize.winners.length > 1 ? "The other winners keep the prize." : "The prize goes to the next ticket that is complete.";
  if (await requestConfirmation(`Pass over ${winner}?`, `${effect} Everyone sees this, and it cannot be undone.`, "Pass over")) {
    page.postAction("pass-over", { round: state.round, prize: prize.index, winner });
  }
}

/**
 * Renders the winners of the last ball, held or revealed.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {Content}
 */
export function renderDeskWinners(state, page) {
  const prizes = listLastBallPrizes(state);
  const canPassOver = state.hosting && state.phase === "playing";
  return prizes.length > 0 && h(".stack", { id: "winners", class: state.held ? "notice" : "cheer", role: "alert" },
    state.held && h("p", h("b", "Held: the room has not been told. "), "Wait for a shout."),
    prizes.map((prize) => [
      h("p", h("b", `${state.held ? "" : "Bingo! "}${formatPrizeName(prize)}. `), `${formatWinners(prize)}.`),
      canPassOver && h(".row.small", prize.winners.map((winner) =>
        h("button.pass-over", { onclick: () => confirmPassOver(state, page, prize, winner) }, `Pass over ${winner}`))),
    ]),
    state.held && !state.hosting && h("button", { id: "reveal", onclick: advanceRound }, "Reveal on this laptop’s screens"));
}

/**
 * Renders the guests' claims, each with a button that dismisses it.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {Content}
 */
export const renderClaims = (state, page) => state.claims.length > 0 && h(".notice.stack", { id: "claims", role: "alert" }, state.claims.map((claim) =>
  h(".row.small",
    h("p.grow", formatClaim(claim), claim.ball > 0 && claim.ball < state.balls.length && ` (On the ${formatCallOrdinal(claim.ball)}.)`),
    h("button", { "aria-label": `Dismiss ${claim.name}’s call`, onclick: () => page.postAction("dismiss", { name: claim.name }) }, "Dismiss"))));

/**
 * Renders the setting that holds winners and, for the host, the form that cancels the round.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {Content}
 */
export const renderAwardOptions = (state, page) => state.hosted && Boolean(page.table.nick) && !state.ended && h("section.card.stack", { key: "award-options" },
  renderCheckbox("Hold each winner until someone shouts", {
    id: "hold", key: String(state.holds), checked: state.holds, onchange: (event) => page.postAction("hold", { on: event.currentTarget.checked }),
  }),
  state.hosting && state.phase === "playing" && h("details", { id: "cancel", key: state.round }, h("summary", "Cancel the round"),
    h("form.stack", { onsubmit: createSubmitHandler(({ reason }) => page.postAction("cancel", { round: state.round, reason })) },
      renderField("Reason", h("input", { name: "reason", required: true, autocomplete: "off" }),
        "Everyone sees the reason and who would have won. No prize of this round is awarded."),
      h("button", { type: "submit" }, `Cancel round ${state.round}`))));
