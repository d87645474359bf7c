// The editor in which the host chooses the next round's prizes.
/** @import { Page } from "../types.js" */
/** @import { BingoState, PrizeDraft } from "./types.js" */
import { isInMask, renderPatternDiagram } from "../public/bingo.js";
import { h, renderField, renderSelect, requestConfirmation } from "../public/dom.js";
import { capitalize, formatCount } from "../public/format.js";
import { createStoredValue } from "../public/storage.js";
import { RULES_OPTIONS, formatOtherPaperNotice } from "./text.js";

const MAX_PRIZE_COUNT = 8;
const MAX_MASK_COUNT = 8;
const FREE_CELL_INDEX = 12;
const CUSTOM_PATTERN_NAME = "special shape";

const draftsByRules = createStoredValue("prizes", /** @type {Record<string, PrizeDraft[]>} */ ({}));
let rowsVersion = 0; // incremented when row indexes change, so that their controls are recreated

/**
 * Returns the prizes that were last chosen for the next round's rules, or else the defaults.
 * @param {BingoState} state
 * @returns {PrizeDraft[]}
 */
const getDraft = (state) => draftsByRules.get()[state.upcoming.rules] ?? state.default_prizes;

/**
 * Applies mutate to a copy of the draft, stores the copy, and renders the page.
 * @param {BingoState} state
 * @param {Page} page
 * @param {(prizes: PrizeDraft[]) => void} mutate
 * @returns {void}
 */
function updateDraft(state, page, mutate) {
  const prizes = JSON.parse(JSON.stringify(getDraft(state)));
  mutate(prizes);
  draftsByRules.set({ ...draftsByRules.get(), [state.upcoming.rules]: prizes });
  page.render();
}

/**
 * Renders the prize editor, and the buttons that start the round and end the table.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderRoundSetup(state, page) {
  const draft = getDraft(state);
  /** Appends a prize with the first unused pattern. @type {() => void} */
  const addPrize = () => updateDraft(state, page, (prizes) => {
    const unusedPattern = state.patterns.find((pattern) => !prizes.some((prize) => prize.pattern.name === pattern.name));
    prizes.push({ pattern: unusedPattern ?? state.patterns.at(-1) });
  });
  /** Starts the round with the draft. @type {() => Promise<any>} */
  const startRound = () => page.postAction("start", { round: state.next, prizes: getDraft(state), rules: state.upcoming.rules });
  // This is not a form, because Enter in an award's input would then start the round.
  return h("section.card.stack", { key: `setup${state.next}`, id: "setup" },
    h("h2", `Round ${state.next}: what is it played for?`),
    page.table.owner && renderFormatControl(state, page),
    h(".stack", { key: `${state.upcoming.rules}/${rowsVersion}` }, draft.map((prize, index) => renderPrizeRow(state, page, prize, index))),
    state.upcoming.rules !== "classic" && draft.length < MAX_PRIZE_COUNT && h("", h("button.quiet", { id: "add-prize", onclick: addPrize }, "Add a prize")),
    h("button.primary.big", { id: "start", onclick: startRound, disabled: state.pending }, `Start round ${state.next}`),
    h(".row", h("small.grow", `Ready: ${formatCount(state.guests.length, "phone")} and ${formatCount(state.sold, "paper ticket")}.`),
      state.round > 0 && h("button.quiet", { id: "end", onclick: () => endTable(page) }, "End the evening")),
    state.sold_other > 0 && h("p.notice", { id: "other-paper" }, formatOtherPaperNotice(state)));
}

/**
 * Renders the choice of the next round's format.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderFormatControl({ upcoming, pending }, page) {
  /** Requests the selected format, and restores the control after an error. @type {(event: Event) => Promise<void>} */
  const changeFormat = async ({ currentTarget: select }) => {
    const response = await page.postAction("format", { rules: select.value });
    if (!response) select.value = upcoming.rules;
  };
  return renderField("Kind of bingo", renderSelect({ id: "format", key: upcoming.rules, disabled: pending, onchange: changeFormat }, RULES_OPTIONS, upcoming.rules),
    upcoming.pending && "Waiting for the other laptops to agree. You can start already.");
}

/**
 * Ends the table, after confirmation.
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function endTable(page) {
  const isConfirmed = await requestConfirmation("End the evening?", "No more rounds can be played at this table. The winners stay on the screen.", "Yes, end it");
  if (isConfirmed) await page.postAction("end");
}

/**
 * Renders the controls of the draft's prize at index.
 * @param {BingoState} state
 * @param {Page} page
 * @param {PrizeDraft} prize
 * @param {number} index
 * @returns {HTMLElement}
 */
function renderPrizeRow(state, page, prize, index) {
  const patternOptions = state.patterns.map(({ name }) => [name, capitalize(name)]);
  if (state.upcoming.rules === "75") patternOptions.push([CUSTOM_PATTERN_NAME, "Draw my own…"]);
  /** Stores the selected pattern. @type {(event: Event) => void} */
  const setPattern = ({ currentTarget: { value } }) => updateDraft(state, page, (prizes) => {
    prizes[index].pattern = state.patterns.find(({ name }) => name === value) ?? { name: CUSTOM_PATTERN_NAME, masks: [0] };
  });
  /** Stores the typed award. @type {(event: Event) => void} */
  const setAward = ({ currentTarget: { value } }) => updateDraft(state, page, (prizes) => {
    prizes[index].award = value;
  });
  /** Removes this prize from the draft. @type {() => void} */
  const removePrize = () => {
    rowsVersion++;
    updateDraft(state, page, (prizes) => prizes.splice(index, 1));
  };
  return h(".stack",
    h(".prize-row",
      renderPatternDiagram(state.upcoming, prize.pattern),
      renderSelect({ class: "pattern", "aria-label": `Pattern ${index + 1}`, onchange: setPattern }, patternOptions, prize.pattern.name),
      h("input.award", { "aria-label": `Prize ${index + 1}`, placeholder: "Prize, if any", maxlength: 32, value: prize.award ?? "", oninput: setAward }),
      getDraft(state).length > 1 && h("button.quiet", { "aria-label": `Remove prize ${index + 1}`, onclick: removePrize }, "✕")),
    prize.pattern.name === CUSTOM_PATTERN_NAME &&
      renderMaskEditor(prize.pattern.masks, (mutate) => updateDraft(state, page, (prizes) => mutate(prizes[index].pattern.masks))));
}

/**
 * Renders a 5 by 5 grid of toggle buttons for each mask of a custom pattern.
 * @param {number[]} masks
 * @param {(mutate: (draftMasks: number[]) => void) => void} updateMasks applies mutate to the draft
 * @returns {HTMLElement}
 */
function renderMaskEditor(masks, updateMasks) {
  /** Renders the button that toggles one bit of a mask. @type {(maskIndex: number, cell: number) => HTMLElement} */
  const renderCell = (maskIndex, cell) => h("button", {
    disabled: cell === FREE_CELL_INDEX, "aria-pressed": isInMask(masks[maskIndex], cell), "aria-label": `Row ${Math.floor(cell / 5) + 1}, ${"BINGO"[cell % 5]}`,
    onclick: () => updateMasks((draftMasks) => {
      draftMasks[maskIndex] ^= 1 << cell;
    }),
  }, cell === FREE_CELL_INDEX ? "★" : "");
  return h(".row",
    masks.map((_, maskIndex) => h(".drawing", { role: "group", "aria-label": `Shape ${maskIndex + 1}` }, Array.from({ length: 25 }, (_, cell) => renderCell(maskIndex, cell)))),
    h(".grow", h("p.muted", masks.length > 1 ? "Any one of these shapes wins." : "Press the squares that make the shape."),
      masks.length < MAX_MASK_COUNT && h("button.quiet", { onclick: () => updateMasks((draftMasks) => draftMasks.push(0)) }, "Add another shape"),
      masks.length > 1 && h("button.quiet", { onclick: () => updateMasks((draftMasks) => draftMasks.pop()) }, "Remove the last")));
}
