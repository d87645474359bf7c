// Paper tickets: printing, registering sales, and checking a ticket.
/** @import { Page } from "../types.js" */
/** @import { BingoState, PrintBatch, Prize, TicketStatus } from "./types.js" */
import { sendRequest } from "../public/api.js";
import { formatCallOrdinal, formatPrizeName, formatWin, renderTicket } from "../public/bingo.js";
import { createSubmitHandler, h, renderCheckbox, renderField, renderSelect } from "../public/dom.js";
import { formatCount } from "../public/format.js";
import { createJSONPoller } from "../poller.js";
import { RULES_OPTIONS, formatOtherPaperNotice } from "./text.js";

// The words that report each sale action's changed and unchanged tickets.
const SALE_LABELS = {
  sell: { changed: "registered", unchanged: "had been already" },
  withdraw: { changed: "taken out", unchanged: "had not been in" },
};

const pollBatches = createJSONPoller("/api/paper");
const printOptions = { large: false, heading: "" };
/** @type {PrintBatch | undefined} */
let lastBatch;
/** @type {string | undefined} the result of the last sale action */
let saleMessage;
/** @type {{status: TicketStatus | undefined, callKey: string} | undefined} shown until the next call */
let lastCheck;

/**
 * Renders the paper tickets tab. In the lobby it only prints.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderPaperTab(page) {
  const state = page.table?.state;
  const printSections = [renderPrintForm(state, page), renderBatchList(page)];
  return h(".columns",
    state ? h(".stack", renderSaleForm(state, page), renderTicketCheckForm(state, page)) : null,
    state ? h(".stack", printSections) : printSections);
}

/**
 * Builds the URL of the printable sheets of batch, with the current printOptions.
 * @param {PrintBatch} batch
 * @returns {string}
 */
const buildSheetURL = (batch) => `/paper?${new URLSearchParams({ rules: batch.rules, deck: batch.deck, serials: batch.span, ...printOptions })}`;

/**
 * Renders the form that issues a batch of tickets.
 * @param {BingoState | undefined} state undefined in the lobby
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderPrintForm(state, page) {
  /** Issues a batch from the form's values. @type {(values: Record<string, string>) => Promise<void>} */
  const issueBatch = async ({ rules = state.upcoming.rules, count }) => {
    const deck = state?.upcoming.deck ?? (Number(rules) || Number(page.node.flags.deck ?? 60));
    lastBatch = await sendRequest("/api/paper", { rules, deck, count: Number(count) });
    page.render();
  };
  /** Applies changes to printOptions. @type {(changes: Partial<typeof printOptions>) => void} */
  const updatePrintOptions = (changes) => {
    Object.assign(printOptions, changes);
    page.render();
  };
  return h("form.card.stack", { id: "printer", onsubmit: createSubmitHandler(issueBatch) },
    h("h2", state ? `Print new tickets for ${state.upcoming.title}` : "Print new tickets"),
    h("p.muted", "You can do this days ahead. Use this same laptop on the night."),
    !state && renderField("Kind of bingo", renderSelect({ name: "rules" }, RULES_OPTIONS, page.node.flags.rules ?? 90)),
    h(".pair",
      renderField("How many tickets", h("input", { name: "count", type: "number", min: 1, max: 2000, value: 60, required: true })),
      renderField("Heading, if any", h("input", {
        maxlength: 40, value: printOptions.heading, placeholder: "The club’s name", oninput: (event) => updatePrintOptions({ heading: event.currentTarget.value }),
      }))),
    renderCheckbox("Large print, two to a page", { id: "large", checked: printOptions.large, onchange: (event) => updatePrintOptions({ large: event.currentTarget.checked }) }),
    h("button.big", { type: "submit", class: !state && !lastBatch && "primary" }, "Make the tickets"),
    lastBatch && h(".notice.good.row", { role: "status" }, h("p.grow", `${formatCount(lastBatch.count, "ticket")}: `, h("code", lastBatch.span)),
      h("a.button.primary", { id: "print", href: buildSheetURL(lastBatch), target: "_blank" }, "Open to print")));
}

/**
 * Renders the batches that this node has issued, including one that no poll has returned yet.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderBatchList(page) {
  const polledBatches = pollBatches(page) ?? [];
  const batches = lastBatch && !polledBatches.some((batch) => batch.span === lastBatch.span) ? [lastBatch, ...polledBatches] : polledBatches;
  return h("section.card.stack", { id: "runs" },
    h("h2", "Made on this laptop"),
    batches.length === 0 && h("p.empty", "No tickets yet."),
    h("ul.rows", batches.map((batch) => h("li",
      h(".grow", h("code", batch.span), h("p.muted", `${formatCount(batch.count, "ticket")} for ${batch.title}`)),
      h("a.button", { href: buildSheetURL(batch), target: "_blank" }, "Open")))));
}

/**
 * Posts a sale action for the serials in form, and shows how many tickets it changed.
 * @param {"sell" | "withdraw"} action
 * @param {HTMLFormElement} form
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function postSale(action, form, page) {
  const response = await page.postAction(action, { serials: form.elements.serials.value });
  saleMessage = undefined;
  if (response) {
    const labels = SALE_LABELS[action];
    const unchangedCount = response.listed - response.changed;
    saleMessage = `${formatCount(response.changed, "ticket")} ${labels.changed}.${unchangedCount > 0 ? ` ${unchangedCount} ${labels.unchanged}.` : ""}`;
    form.reset();
  }
  page.render();
}

/**
 * Renders the form that registers or withdraws sold tickets.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderSaleForm(state, page) {
  return h("form.card.stack", { id: "register", onsubmit: createSubmitHandler((_, form) => postSale("sell", form, page)) },
    h("h2", "Register the sold tickets"),
    h("p.muted", "Only registered tickets can win. They play in every round from the next one on."),
    renderField("Serials", h("textarea", { name: "serials", rows: 4, required: true, spellcheck: "false", placeholder: "0001-KM to 0060-TX, 0072-AB" }),
      "For a pile sold in order, type its first and last serial with “to” between."),
    h(".row", h("button.primary.grow", { type: "submit" }, "Register as sold"),
      h("button", { type: "button", id: "withdraw", onclick: (event) => postSale("withdraw", event.currentTarget.form, page) }, "Take out")),
    saleMessage && h("p.notice.good", { role: "status" }, saleMessage),
    h("h3", { id: "sold" }, `${formatCount(state.sold, "ticket")} registered`),
    h("p", h("code", state.sold_ranges.join(", "))),
    state.sold_other > 0 && h("p.notice", formatOtherPaperNotice(state)));
}

/**
 * Renders the form that checks a paper ticket by its serial, and the result.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderTicketCheckForm(state, page) {
  const callKey = `${page.table.id}/${state.round}/${state.balls.length}`;
  /** Requests and shows the ticket's status. @type {(values: object, form: HTMLFormElement) => Promise<void>} */
  const checkTicket = async (values, form) => {
    const status = await page.postAction("check", values);
    lastCheck = { status, callKey };
    form.reset(); // also after an error, because shortcuts work only in an empty field
    page.render();
    document.getElementById("checked")?.scrollIntoView({ block: "nearest" });
  };
  /** Pauses the timer, because typing a serial means that a claim is pending. @type {() => void} */
  const pauseAutoCall = () => {
    if (state.hosting && state.timed) page.postAction("timer", { on: false });
  };
  return h("form.card.stack", { id: "check", onsubmit: createSubmitHandler(checkTicket) },
    h(".row.ends",
      h(".grow", renderField("Check a paper ticket",
        h("input", { name: "serials", required: true, placeholder: "Serial, such as 0042-KM", autocomplete: "off", spellcheck: "false", oninput: pauseAutoCall }))),
      h("button", { type: "submit" }, "Check")),
    lastCheck?.callKey === callKey && lastCheck.status ? renderTicketStatus(state, lastCheck.status) : null);
}

/**
 * Renders a checked ticket, its wins, and why it has not won each other prize.
 * @param {BingoState} state
 * @param {TicketStatus} status
 * @returns {HTMLElement}
 */
function renderTicketStatus(state, status) {
  const isWinner = status.wins.some((win) => win.round === state.round);
  /** Renders why the ticket has not won the prize at index. @type {(prize: Prize, index: number) => HTMLElement | null} */
  const renderMissedPrize = (prize, index) => {
    if (status.won[index]) return null;
    const completionBall = status.completion_balls[index];
    const obstacle = state.cancel_reason ? "the round was cancelled"
      : prize.passed_over && (!prize.ball || completionBall <= prize.ball) ? "it was passed over"
      : prize.ball ? `another ticket won it on the ${formatCallOrdinal(prize.ball)}` : "an earlier prize is still in play";
    const reason = completionBall
      ? `complete on the ${formatCallOrdinal(completionBall)}, but ${obstacle}.`
      : `${formatCount(status.to_go[index], "number")} short.`;
    return h("p", `${formatPrizeName(prize)} – `, reason);
  };
  const summary = isWinner ? "✓ is a winner"
    : status.dealt ? `has not won in round ${state.round}`
    : status.sold ? "is registered, and plays from the next deal" : "is not registered as sold";
  return h(".stack", { id: "checked", role: "status" },
    h(".notice", { class: isWinner && "good" },
      h("p", h("b", `${status.serial} ${summary}.`)),
      status.wins.map((win) => h("p", `${formatWin(win)}.`)),
      status.dealt && state.prizes.map(renderMissedPrize)),
    renderTicket({ ...status, balls: status.rules === state.rules ? state.balls : [] }, status.numbers, { winningCells: status.winning_cells }));
}
