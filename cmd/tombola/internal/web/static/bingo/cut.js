// The audience cut on the desk and the projector: its summary, and the dice ceremony.
/** @import { Content } from "../public/dom.js" */
/** @import { Page } from "../types.js" */
/** @import { BingoState } from "./types.js" */
import { formatNames, renderDrawCode } from "../public/bingo.js";
import { createSubmitHandler, h } from "../public/dom.js";
import { formatCount } from "../public/format.js";

const DICE_COUNT = 8; // dealing.MinCutDigits
export const ROLL_INSTRUCTION = `Roll ${DICE_COUNT} dice, or one die ${DICE_COUNT} times, where everybody can see.`;

/** @type {string | undefined} the code for which the roll's input has been focused */
let focusedCode;

/**
 * Renders who cut the displayed round's deck and how many laptops check it, as one line.
 * @param {BingoState} state
 * @returns {Content}
 */
export function renderCutLine({ cut, checking, phase, guests, peers }) {
  const laptops = checking > 1 ? `checked by ${checking} laptops` : "dealt by one laptop";
  const suffix = `${cut.redeals > 0 ? ` after ${formatCount(cut.redeals, "redeal")}` : ""}, ${laptops}`;
  if (cut.method === "none") return checking > 1 ? `Shuffled and ${laptops}` : `Shuffled and ${laptops}, with no cut`;
  if (cut.digits) return ["Cut by dice ", h("b.digits", cut.digits.match(/.{1,4}/g).join(" ")), suffix];
  if (cut.code && !cut.due) return cut.guests > 0 ? `Cut by ${formatCount(cut.guests, "phone")}${suffix}` : `No phone cut this deck${suffix}`;
  if (phase === "over") return "No deck was played in this round";
  if (cut.method === "dice") return `To be cut by dice${suffix}`;
  if (cut.redeals > 0) return `To be cut again${suffix}`;
  const hasGuests = guests.length > 0 || peers.some((peer) => peer.guests.length > 0);
  return hasGuests ? `To be cut by your phones${suffix}` : `No phone yet to cut the deck${suffix}`;
}

/**
 * Formats the round's redeals and the guests whom its Drops name, or returns false if it has none.
 * @param {BingoState} state
 * @returns {string | false}
 */
export function formatRedeals({ cut, silent }) {
  const names = [...new Set(silent)];
  return cut.redeals > 0 && `This round was dealt again ${cut.redeals === 1 ? "once" : cut.redeals === 2 ? "twice" : `${cut.redeals} times`}. ` +
    (names.length > 0 ? `No answer was reported from the ${names.length > 1 ? "phones" : "phone"} of ${formatNames(names, 12)}.` : "A deal was not completed by every laptop.");
}

/**
 * Renders what the cut guarantees, and what guests still trust.
 * @param {BingoState} state
 * @returns {HTMLElement[]}
 */
export function renderCutExplanation({ cut, checking }) {
  const laptops = checking > 1 ? "the laptops" : "the laptop";
  const isUncut = cut.method === "none" || (cut.method === "phones" && cut.code && cut.guests === 0);
  const paragraphs = isUncut ? [`Without a cut, guests trust ${laptops} to shuffle fairly${checking > 1 ? "; they check each other" : ""}.`]
    : cut.method === "dice" ? [
      "The deck, tickets and prizes are fixed before the roll, and the draw code stands for them. The dice then decide the order of the balls.",
      "You still trust the dice, and that the digits typed are those rolled. The transcript’s audit must show this code and these digits.",
    ] : [
      `Each awake phone adds a random number of its own once the deck, tickets and prizes are fixed. Then ${laptops} cannot steer the draw, except by dealing again, which those phones show.`,
      "Your phone must show the same draw code as this screen. You still trust the page that it was sent; a saved receipt can be checked elsewhere. With paper or a sleeping phone, you rely on the other guests’ phones.",
    ];
  if (!isUncut && checking <= 1) paragraphs.push("After the cut, a single laptop could look ahead at the balls, but not change them unnoticed.");
  return paragraphs.map((text) => h("p", text));
}

/**
 * Formats what a round that is being dealt waits for.
 * @param {BingoState} state
 * @returns {string}
 */
export function formatDealStatus({ cut, awaited, sealing }) {
  if (cut.due) return "Waiting for the dice";
  if (awaited.length > 0) return `Waiting for ${formatCount(awaited.length, "phone")} to cut…`;
  if (sealing) return "Waiting for the cut…";
  return cut.redeals > 0 ? "Shuffling again…" : "Shuffling…";
}

/**
 * Formats why dice are due at a table that phones cut, or returns false at any other.
 * @param {BingoState} state
 * @returns {string | false}
 */
export const formatDiceReason = (state) =>
  state.cut_method === "phones" && "Two deals that phones were asked to cut were dropped, so dice must cut this one.";

/**
 * Renders the form for the digits of a roll, and focuses it once for each deck. At another
 * seat than the caller's, it names that seat.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderRollForm({ cut: { code }, caller }, page) {
  if (!caller) return h("p.muted", `The roll is typed at ${page.table.players.find(({ role }) => role === "caller")?.nick ?? "the host"}’s laptop.`);
  if (focusedCode !== code) {
    focusedCode = code;
    queueMicrotask(() => document.getElementById("digits")?.focus());
  }
  return h("form.row.ends", { key: code, id: "roll", onsubmit: createSubmitHandler(({ digits }) => page.postAction("cut", { code, digits })) },
    h("label.field.grow", h("span", "The numbers rolled, in order"), h("input", { id: "digits", name: "digits", required: true, inputmode: "numeric", autocomplete: "off" })),
    h("button.primary", { type: "submit" }, "Cut the deck"));
}

/**
 * Renders the desk's part of the dice ceremony.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export const renderDeskCeremony = (state, page) => h(".stack", { key: "ceremony" },
  formatDiceReason(state) && h("p.notice", formatDiceReason(state)),
  h("p", "First let the room see the draw code: ", renderDrawCode(state.cut.code)),
  h("p", ROLL_INSTRUCTION),
  renderRollForm(state, page));

/**
 * Renders the desk's summary of the cut, and the guests who are no longer asked.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderCutCard(state, page) {
  return h("section.card.stack", { key: "cut", id: "cut" },
    h("details", h("summary", renderCutLine(state)), h(".stack.muted", renderCutExplanation(state))),
    state.cut.code && !state.cut.due ? h("p", h("small", "Draw code "), renderDrawCode(state.cut.code)) : null,
    formatRedeals(state) && h("p", formatRedeals(state)),
    state.excluded.length > 0 && h("ul.rows", { id: "excluded" }, state.excluded.map(({ name, key }) => h("li", { key },
      h(".grow", h("b", name), h("small", " still plays, but is no longer asked to cut.")),
      h("button.quiet", { "aria-label": `Ask ${name} again`, onclick: () => page.postAction("include", { name: key }) }, "Ask again")))));
}
