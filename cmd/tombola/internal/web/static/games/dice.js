// The game module of dice; see GameModule in ../types.js.
/** @import { Content } from "../public/dom.js" */
/** @import { Flags, Page } from "../types.js" */
/** @import { Bet, DiceState, DiceVerdict, GameName, PlayerSummary, Quote, Wager } from "./dice/types.js" */
import { h, renderField, requestConfirmation } from "../public/dom.js";
import { capitalize, formatCount } from "../public/format.js";
import { BOARD_RENDERERS, renderOutcome } from "./dice/boards.js";

export const title = "Dice";
export const description = "Dice, roulette and slots against the house, for play money. Anyone can check any bet.";
export const allowsWitnesses = true;
export const seatChangeTime = "once the open bets are settled";

const FORFEIT_LABELS = { withhold: "the house withheld its answer", signature: "the house’s signature was false" };
const PHASE_LABELS = { unready: "waits for the house", ready: "", waiting: "awaits an answer", barred: "is convicted", over: "is out" };

/**
 * The user's selections at one table, and the cached responses of the server.
 * @typedef {object} ViewState
 * @property {string} [tableId]
 * @property {GameName} [game] the board that is shown
 * @property {number} [stake]
 * @property {Record<GameName, string>} [selectedWagers] the wager's name on each board
 * @property {Promise<void>} [wagersLoaded]
 * @property {Map<string, Wager>} [wagers] by name
 * @property {string} [quoteKey] the latest quote request, as JSON
 * @property {Quote | null} [quote]
 */

/** @type {ViewState} */
let viewState = {};

/**
 * Renders dice's fields of the lobby's form.
 * @param {Flags} flags the initial values
 * @returns {Content}
 */
export function renderFormFields(flags) {
  /** Renders the input of the flag name. @type {(name: string, defaultValue: number, min: number) => HTMLElement} */
  const renderNumberInput = (name, defaultValue, min) => h("input", { name, type: "number", required: true, min, value: flags[name] ?? defaultValue });
  return [
    h(".pair", renderField("Players", renderNumberInput("players", 4, 1), "You are the house."),
      flags.callers ? renderField("Witnesses", renderNumberInput("witnesses", 0, 0), "Cards on your list of callers.") : null),
    h(".pair", renderField("Chips each", renderNumberInput("chips", 1000, 1)), renderField("Largest stake", renderNumberInput("max-stake", 100, 1))),
  ];
}

/**
 * Applies changes to viewState, and renders the page.
 * @param {Page} page
 * @param {ViewState} changes
 * @returns {void}
 */
function updateViewState(page, changes) {
  Object.assign(viewState, changes);
  page.render();
}

/**
 * Loads all wagers into viewState.
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function loadWagers(page) {
  const wagers = await page.postAction("wagers");
  if (wagers) updateViewState(page, { wagers: new Map(wagers.map((wager) => [wager.name, wager])) });
}

/**
 * Renders the Game tab, once the roster is final and the wagers are loaded.
 * @param {DiceState} state
 * @param {Page} page
 * @returns {HTMLElement | null}
 */
export function renderGame(state, page) {
  const { table } = page;
  if (!table.closed) return null;
  if (viewState.tableId !== table.id) {
    viewState = { tableId: table.id, game: "roulette", stake: state.default_stake, selectedWagers: { dice: "under 50", roulette: "red", slots: "slots" } };
  }
  viewState.wagersLoaded ??= loadWagers(page);
  if (!viewState.wagers) return null;
  const localPlayer = state.players.find((player) => player.nick === table.nick);
  const isPlaying = localPlayer && !table.auto && !table.done && !localPlayer.out;
  return h(".casino",
    table.done && h("p.notice", { id: "outcome" }, h("b", "The table is over: "), `${table.outcome}.`),
    state.changing_seats && h("p.notice", { id: "changing-seats", role: "status" }, h("b", "The seats are changing. "), `Betting goes on in a moment: waiting for ${table.waiting.for}.`),
    isPlaying && !state.witnessed ? h("p.notice.unwitnessed", table.assurance) : null,
    isPlaying ? h(".play", renderBoardPanel(state, localPlayer, page), renderBetForm(state, localPlayer, page)) : null,
    h(".columns", localPlayer ? renderBetHistory(localPlayer, page) : null, renderBalances(state, page)));
}

/**
 * Formats amount with thousands separators.
 * @param {number} amount
 * @returns {string}
 */
const formatChips = (amount) => amount.toLocaleString("en");

/**
 * Renders a net gain or loss with its sign.
 * @param {number} amount
 * @returns {HTMLElement}
 */
const renderNetGain = (amount) =>
  h("b.gain", { class: amount > 0 && "up" }, amount > 0 ? `+${formatChips(amount)}` : amount < 0 ? `−${formatChips(-amount)}` : "±0");

/**
 * Renders the board selector and the selected board.
 * @param {DiceState} state
 * @param {PlayerSummary} player
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderBoardPanel(state, player, page) {
  const { game, wagers, selectedWagers } = viewState;
  return h("section.felt",
    h(".segments", { role: "group", "aria-label": "Game" }, Object.keys(BOARD_RENDERERS).map((name) =>
      h("button", { "data-board": name, "aria-pressed": name === game, onclick: () => updateViewState(page, { game: name }) }, capitalize(name)))),
    BOARD_RENDERERS[game]({
      state,
      wagers,
      selectedWager: wagers.get(selectedWagers[game]),
      selectWager: (name) => updateViewState(page, { selectedWagers: { ...selectedWagers, [game]: name } }),
      lastBet: player.recent.find((bet) => bet.game === game && !bet.forfeit),
    }));
}

/**
 * Requests a quote if the wager or the stake has changed, and returns the latest one received.
 * @param {Page} page
 * @returns {Quote | null | undefined} null if the stake is out of range
 */
function refreshQuote(page) {
  const { stake } = viewState;
  if (!Number.isSafeInteger(stake)) return null;
  const request = { wager: viewState.selectedWagers[viewState.game], stake };
  const quoteKey = JSON.stringify(request);
  if (viewState.quoteKey !== quoteKey) {
    viewState.quoteKey = quoteKey;
    page.postAction("quote", request).then((quote) => {
      if (viewState.quoteKey === quoteKey) updateViewState(page, { quote });
    });
  }
  return viewState.quote;
}

/**
 * Ends this player's betting at the table, after confirmation.
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function stopBetting(page) {
  const isConfirmed = await requestConfirmation("Stop betting?", "Your chips are counted. To bet here again, leave the table and join it again.", "Yes, stop");
  if (isConfirmed) await page.postAction("leave");
}

/**
 * Renders the form that places a bet, with the last result, the quote and the balance.
 * @param {DiceState} state
 * @param {PlayerSummary} player
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderBetForm(state, player, page) {
  const wager = viewState.selectedWagers[viewState.game];
  const quote = refreshQuote(page);
  /** Posts the bet, if the server allows one. @type {(event: SubmitEvent) => void} */
  const placeBet = (event) => {
    event.preventDefault();
    if (state.may_bet) page.postAction("bet", { wager, stake: viewState.stake });
  };
  /** Renders a button that selects stake. @type {(stake: number) => HTMLElement} */
  const renderStakeButton = (stake) => h("button.chip", {
    type: "button", "aria-pressed": stake === viewState.stake, "aria-label": `Stake ${stake}`,
    onclick: ({ currentTarget }) => {
      currentTarget.form.stake.value = stake;
      updateViewState(page, { stake });
    },
  }, stake >= 1000 && stake % 1000 === 0 ? `${stake / 1000}k` : stake);
  return h("form.card.stack.slip", { onsubmit: placeBet },
    h(".result", { role: "status" }, renderLastResult(player, page)),
    h(".stakes",
      state.preset_stakes.map(renderStakeButton),
      h("input", {
        name: "stake", "aria-label": "Stake", type: "number", required: true, min: state.min_stake, max: state.max_stake, value: viewState.stake,
        oninput: ({ currentTarget }) => updateViewState(page, { stake: currentTarget.valueAsNumber }),
      })),
    h("button.primary.big", { id: "bet", type: "submit", "aria-disabled": !state.may_bet }, `Bet ${quote ? viewState.stake : ""} on ${wager}`),
    h("p.muted", { id: "quote" }, quote ? `Pays ${viewState.game === "slots" ? "up to " : ""}${formatChips(quote.largest)}. Returns ${quote.return} over time.`
      : `A stake is ${state.min_stake} to ${formatChips(state.max_stake)} chips.`),
    h(".row.balance", h("p.grow", "You have ", h("b", { id: "chips" }, formatChips(player.chips))),
      h("button.quiet", { id: "stop", type: "button", onclick: () => stopBetting(page) }, "Stop betting")));
}

/**
 * Renders the player's open bet, or else the last result, or else a prompt.
 * @param {PlayerSummary} player
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderLastResult(player, page) {
  if (player.open) return h("p.muted", `Waiting for the house to answer ${player.open.stake} on ${player.open.wager}…`);
  const [bet] = player.recent;
  if (!bet) return h("p.muted", player.phase === "unready" ? "Waiting for the house to take bets…" : "Choose a bet on the board.");
  const netGain = bet.payout - bet.stake;
  return h(".landed", { key: bet.index }, renderOutcome(bet, viewState.wagers),
    h("", h("p.verdict", { class: netGain > 0 && "up" }, netGain > 0 ? `You win ${formatChips(netGain)}` : netGain < 0 ? `You lose ${formatChips(-netGain)}` : "Stake back"),
      h("button.quiet", { id: "check", type: "button", onclick: () => showBetVerification(player, bet.index, page) }, "Check this bet")));
}

/**
 * Renders a decided bet's outcome, stake and net gain, and a button that verifies it.
 * @param {PlayerSummary} player
 * @param {Bet} bet
 * @param {Page} page
 * @returns {Content}
 */
const renderBetRow = (player, bet, page) => [
  renderOutcome(bet, viewState.wagers),
  h("span.grow", `${formatChips(bet.stake)} on ${bet.wager}`, bet.forfeit && h("small", `: ${FORFEIT_LABELS[bet.forfeit]}`)),
  renderNetGain(bet.payout - bet.stake),
  h("button.quiet.checks", { "aria-label": `Check bet ${bet.index} of ${player.nick}`, onclick: () => showBetVerification(player, bet.index, page) }, "Check"),
];

/**
 * Renders the player's recent bets, and a form that verifies an older one.
 * @param {PlayerSummary} player
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderBetHistory(player, page) {
  /** Verifies the bet whose index is in the form. @type {(event: SubmitEvent) => void} */
  const verifyOlderBet = (event) => {
    event.preventDefault();
    showBetVerification(player, event.currentTarget.index.valueAsNumber, page);
  };
  return h("section.card.stack", { id: "bets" },
    h("h2", "Your bets"),
    player.bets === 0 && h("p.empty", "None yet."),
    h("ul.rows", player.recent.map((bet) => h("li.bet", { key: bet.index }, h("small.index", bet.index), renderBetRow(player, bet, page)))),
    player.bets > player.recent.length && h("form.row", { onsubmit: verifyOlderBet },
      h("label", "An earlier bet: ", h("input", { name: "index", type: "number", required: true, min: 1, max: player.bets, value: 1 })), h("button", "Check")));
}

/**
 * Closes the table as the house, after confirmation.
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function closeTable(page) {
  const isConfirmed = await requestConfirmation("Close the table?", "Open bets are answered, and then nobody can bet.", "Yes, close it");
  if (isConfirmed) await page.postAction("close-table");
}

/**
 * Renders the house's net gain, each player's balance, and the other players' last bets.
 * @param {DiceState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderBalances(state, page) {
  return h("section.card.stack", { id: "everyone" },
    h(".row", h("h2.grow", "At the table"), state.may_close && h("button", { id: "close-table", onclick: () => closeTable(page) }, "Close the table")),
    h("ul.rows",
      h("li", h("span.grow", h("b", state.house), h("small", " is the house")), renderNetGain(state.house_gain)),
      state.players.map((player) => h("li", { key: player.seat },
        h("span.grow", h("b", player.nick), h("small", ` ${[formatCount(player.bets, "bet"), PHASE_LABELS[player.phase]].filter(Boolean).join(", ")}`)),
        h("span.muted", formatCount(player.chips, "chip")), renderNetGain(player.gain),
        player.nick !== page.table.nick && player.bets > 0 && h(".bet.last", renderBetRow(player, player.recent[0], page))))));
}

/**
 * Has the node recompute a bet from its signed messages, and shows the steps in a dialog.
 * @param {PlayerSummary} player
 * @param {number} betIndex 1-based
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function showBetVerification(player, betIndex, page) {
  const steps = await page.postAction("check", { seat: player.seat, index: betIndex });
  if (!steps) return;
  const hasSeed = steps.some((step) => step.name === "Seed");
  const dialog = h("dialog.card.working", { "aria-labelledby": "working", onclose: () => dialog.remove() },
    h(".row", h("h2.grow", { id: "working" }, `Bet ${betIndex} of ${player.nick}`), h("button", { autofocus: true, onclick: () => dialog.close() }, "Close")),
    h("p.muted", "This laptop has just worked the bet out again from the signed messages."),
    h("ol", steps.map(({ name, how, value }) => h("li", { "data-step": name }, h("h3", name), h("p.muted", how), h("code", { class: value.length > 64 && "long" }, value)))),
    hasSeed && h("p.muted", "To draw from this seed yourself, give it to ", h("code", "tombola rng --digest"), ", with the draw’s divisor as ", h("code", "--range"), "."));
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Renders the bets of an audited table that the house forfeited.
 * @param {DiceVerdict} verdict
 * @returns {Content}
 */
export const renderVerdict = (verdict) => verdict.bets.filter((bet) => bet.forfeit).map((bet) =>
  h("p.bad", `Bet ${bet.index} of ${bet.player} pays its largest prize, ${formatChips(bet.payout)}: ${FORFEIT_LABELS[bet.forfeit]}.`));
