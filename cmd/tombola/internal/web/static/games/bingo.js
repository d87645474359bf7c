// The game module of bingo; see GameModule in ../types.js.
/** @import { Content } from "../public/dom.js" */
/** @import { Flags, Page, Tab } from "../types.js" */
/** @import { BingoState, BingoVerdict } from "../bingo/types.js" */
import { formatAnnotations, formatPrizeName } from "../public/bingo.js";
import { h, renderCheckbox, renderField, renderSelect } from "../public/dom.js";
import { renderGuestsTab } from "../bingo/guests.js";
import { renderPaperTab } from "../bingo/paper.js";
import { renderProjector } from "../bingo/projector.js";
import { CUT_OPTIONS, RULES_OPTIONS } from "../bingo/text.js";
import { renderRelayTab } from "../bingo/relay.js";

export { renderGame } from "../bingo/host.js";
export const title = "Bingo";
export const description = "Call the balls from this laptop. People play on their phones or on paper.";
export const rendersSeating = true;
export const fullWindowViews = { projector: renderProjector };
export const lobbyTabs = [{ id: "paper", title: "Paper tickets", render: renderPaperTab }];

/**
 * Lists the tabs for guests and paper tickets, if the table can have any.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {Tab[]}
 */
export function listTableTabs(state, { table }) {
  if (state.limit <= 1) return [];
  if (!table.nick) return [{ id: "phones", title: "Phones", render: renderRelayTab }];
  return [{ id: "phones", title: "Phones", render: renderGuestsTab }, { id: "paper", title: "Paper", render: renderPaperTab }];
}

/**
 * Renders bingo's fields of the lobby's form.
 * @param {Flags} flags the initial values
 * @returns {Content}
 */
export const renderFormFields = (flags) => [
  renderField("Kind of bingo", renderSelect({ name: "rules" }, RULES_OPTIONS, flags.rules?.toLowerCase() ?? (flags.deck ? "classic" : 90))),
  renderField("Other laptops, at most", h("input", { name: "players", type: "number", min: 0, max: 63, required: true, value: flags.players ?? 4 }),
    "They check the draw. You can start with fewer, or none."),
  renderField("Who cuts the deck", renderSelect({ name: "cut" }, CUT_OPTIONS, flags.cut?.toLowerCase() ?? "phones"),
    "A cut stops the laptops from steering the draw. With paper tickets only, choose dice."),
  renderCheckbox("I play a ticket too", { name: "play", checked: flags.play === "true" }),
];

/**
 * Renders the prizes and calls of an audited round.
 * @param {BingoVerdict} verdict
 * @returns {HTMLElement}
 */
export function renderVerdict(verdict) {
  const balls = [...verdict.balls, ...verdict.further_balls ?? []];
  /** Formats a prize's holders and call. @type {(holders: string[], call: number) => string} */
  const formatHolders = (holders, call) => `${holders.join(", ")}, on call ${call} (ball ${balls[call - 1]}).`;
  const prizes = verdict.prizes.map((prize, index) => {
    const award = verdict.awards[index];
    return { ...prize, outcome: award, has_jackpot: award.jackpot, passed_over: award.passed_over?.map((passed) => ({ ...passed, name: passed.holder })) };
  });
  return h("details", h("summary", "Prizes and calls"),
    prizes.map(({ outcome, ...prize }) => h("p", `${formatPrizeName(prize)} – ${formatHolders(prize.winners, prize.ball)}`,
      prize.passed_over && outcome.ball > 0 && ` Awarded to ${formatHolders(outcome.holders, outcome.ball)}`)),
    formatAnnotations({ ...verdict, prizes }).map((sentence) => h("p", sentence)),
    h("p", `Calls: ${balls.join(", ")}.`),
    h("p", `Tickets: ${verdict.tickets.length}. Deals begun and not played: ${verdict.dropped.length}.`));
}
