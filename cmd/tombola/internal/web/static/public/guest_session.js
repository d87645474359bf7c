// How a phone gets its session: by joining, with a transfer code from the host, or with its
// personal code at a new origin, where it has no cookie.
/** @import { Fallback, GuestBoard, GuestState } from "../bingo/types.js" */
import { isRelayed, sendRequest } from "./api.js";
import { createSubmitHandler, dismissToast, h, renderField, showToast } from "./dom.js";

const TRANSFER_CODE_PATTERN = /^\d{6}$/;

/** The name that the last join was refused for because it is taken, or "". */
let takenName = "";

/**
 * Requests to join, and records whether the name is taken.
 * @param {string} name
 * @param {number} tickets
 * @returns {Promise<boolean>} whether the session cookie is set
 */
export async function requestJoin(name, tickets) {
  takenName = "";
  const response = await sendRequest("/guest/join", { name, tickets }, (failure) => {
    if (failure.headers.get("Tombola-Error") === "name-taken") takenName = name.trim();
  });
  if (takenName) dismissToast(); // the recovery form explains it
  return Boolean(response);
}

/**
 * Redeems a personal code or a transfer code, which needs no name.
 * @param {string} name
 * @param {string} code
 * @returns {Promise<boolean>} whether the session cookie is set
 */
async function redeemCode(name, code) {
  const isTransfer = TRANSFER_CODE_PATTERN.test(code.replace(/[\s-]/g, ""));
  if (!isTransfer && !name.trim()) {
    showToast("Type your name too, as it was on your tickets.");
    return false;
  }
  const response = await (isTransfer ? sendRequest("/guest/transfer", { code }) : sendRequest("/guest/recover", { name, code }));
  if (response) takenName = "";
  return Boolean(response);
}

/**
 * Redeems the code in the URL's fragment, where the host's QR code or formatFallbackURL puts it.
 * @returns {Promise<boolean>} whether the session cookie is set
 */
export async function redeemFragment() {
  const fragment = location.hash.slice(1);
  const parameters = new URLSearchParams(TRANSFER_CODE_PATTERN.test(fragment) ? { code: fragment } : fragment);
  if (!parameters.has("code")) return false;
  history.replaceState(null, "", "/");
  return redeemCode(parameters.get("name") ?? "", parameters.get("code"));
}

/**
 * Renders the form for a personal code or a transfer code. It is open after a taken name.
 * @param {() => void} onSession called once the session cookie is set
 * @returns {HTMLElement}
 */
export function renderRecoveryForm(onSession) {
  const onsubmit = createSubmitHandler(async ({ name, code }) => {
    if (await redeemCode(name, code)) onSession();
  });
  return h("details.card", { id: "recovery", key: `recovery/${takenName}`, open: Boolean(takenName) },
    h("summary", "I have a code, or had tickets before"),
    takenName && h("p.notice", { role: "alert" }, `The name ${takenName} is taken. If that is you, type your code here. If not, add an initial to your name above.`),
    h("form.stack", { id: "claim", onsubmit },
      renderField("Your name", h("input", { name: "name", value: takenName, maxlength: 32, autocomplete: "given-name", autocapitalize: "words" })),
      renderField("Your code", h("input", { name: "code", required: true, maxlength: 24, autocomplete: "off", autocapitalize: "characters", spellcheck: "false" }),
        "It is on the page that had your tickets, which may still be open in another tab. Lost it? Ask the host for a new one."),
      h("button", { type: "submit" }, "Get my tickets back")));
}

/**
 * Formats the URL that starts guest's session at another seat. Of that seat's addresses, it
 * selects the one with the longest prefix in common with this page's, as the likeliest subnet.
 * @param {Fallback} fallback
 * @param {GuestState} guest
 * @returns {string}
 */
export function formatFallbackURL({ urls }, { name, code }) {
  /** Counts the leading characters that url shares with this page's. @type {(url: string) => number} */
  const countSharedCharacters = (url) => [...`${url}\0`].findIndex((character, index) => character !== location.href[index]);
  const url = new URL(urls.reduce((best, other) => (countSharedCharacters(other) > countSharedCharacters(best) ? other : best)));
  url.hash = new URLSearchParams({ name, code }).toString();
  return url.href;
}

/**
 * Renders guest's personal code.
 * @param {GuestState} guest
 * @returns {HTMLElement}
 */
export const renderPersonalCode = (guest) => h("p.personal-code",
  "Your code is ", h("b", { id: "personal-code" }, guest.code), ". It gets your tickets back if you have to scan again. Keep it to yourself.");

/**
 * Renders the ways in which guest can continue while this page's seat is unreachable.
 * @param {GuestBoard} board the last that was received
 * @param {GuestState} guest
 * @returns {HTMLElement}
 */
export function renderFallbackCard(board, guest) {
  const fallbacks = isRelayed ? [] : board.fallbacks; // they would lead to a page of the seat's choice
  const advice = isRelayed ? "If it stays like this, ask the owner of the watching laptop to name another seat. Then type your name and your code: "
    : `${fallbacks.length > 0 ? "Or scan" : "If it stays like this, scan"} the QR code on the host’s screen again, and type your name and your code: `;
  return h("section.card.stack", { id: "fallback", role: "alert" },
    h("h2", `${board.seat}’s laptop is not answering`),
    h("p", "Your tickets and wins still count. This page keeps trying."),
    fallbacks.map((fallback) => h("button.primary.big", { onclick: () => location.assign(formatFallbackURL(fallback, guest)) }, `Carry on at ${fallback.nick}’s laptop`)),
    h("p", advice, h("b.code", guest.code)));
}
