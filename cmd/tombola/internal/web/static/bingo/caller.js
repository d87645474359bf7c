// The caller's commands, keyboard shortcuts and speech, which the host's page and the
// projector share.
/** @import { Page } from "../types.js" */
/** @import { BingoState } from "./types.js" */
import { concealHeldWins } from "../public/bingo.js";
import { h, showToast } from "../public/dom.js";
import { formatSpokenCall } from "./text.js";

// A presentation remote sends Page Down, Page Up, and "." or B. No key starts or cancels a round.
const SHORTCUTS = {
  " ": advanceRound, pagedown: advanceRound, arrowright: advanceRound, n: advanceRound,
  pageup: repeatLastCall, arrowleft: repeatLastCall, r: repeatLastCall,
  p: toggleAutoCall, b: toggleAutoCall, ".": toggleAutoCall,
};
const CALL_DEBOUNCE_MS = 300;
// These controls keep the focus after use, so shortcuts work in them. No serial starts with a
// shortcut's key.
const SHORTCUT_CONTROLS_SELECTOR = "#pace, #check input:placeholder-shown";

/** @type {Page | undefined} set when a bingo view is first rendered */
let page;
let isSpeechEnabled = false;
/** @type {string | undefined} */
let lastCallKey;
/** @type {Promise<void> | undefined} */
let wakeLockRequest;
let lastCallTimestamp = 0;

/**
 * Returns the current table's state, or undefined if it is not a bingo table.
 * @returns {BingoState | undefined}
 */
const getBingoState = () => (page?.table?.game === "bingo" ? page.table.state : undefined);

/**
 * Reveals the held winners, or else closes a round that needs no further ball, or else requests the next ball.
 * @returns {void}
 */
export function advanceRound() {
  const state = getBingoState();
  if (state.held) page.postAction("reveal", { round: state.round, ball: state.balls.length });
  else if (state.closable) page.postAction("close", { round: state.round });
  else page.postAction("call", { round: state.round, ball: state.balls.length + 1 });
}

/**
 * Requests that the last ball is announced again.
 * @returns {void}
 */
export function repeatLastCall() {
  page.postAction("repeat");
}

/**
 * Starts or pauses the auto-call timer, unless a winner is held.
 * @returns {void}
 */
export function toggleAutoCall() {
  const state = getBingoState();
  if (!state.held) page.postAction("timer", { on: !state.timed });
}

/**
 * Removes the focus from a button, a summary or the hold setting after a pointer click, so that the space bar calls a ball
 * and does not activate that control.
 * @param {MouseEvent} event
 * @returns {void}
 */
function blurClickedButton(event) {
  if (event.detail && getBingoState()) event.target.closest?.("button, summary, #hold")?.blur();
}

/**
 * Runs the command of a shortcut, unless the key is meant for a control or a dialog.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function handleShortcut(event) {
  const key = event.key?.toLowerCase();
  const command = SHORTCUTS[key];
  const state = getBingoState();
  if (!command || !state?.hosting || !state.round) return;
  if (!["", "projector"].includes(page.tabId) || document.querySelector("dialog[open]")) return;
  const isTyping = event.target.closest?.("input, select, textarea") && !event.target.matches(SHORTCUT_CONTROLS_SELECTOR) && !key.startsWith("page");
  const isActivatingControl = key === " " && event.target.closest?.("button, summary");
  if (isTyping || isActivatingControl || event.ctrlKey || event.metaKey || event.altKey) return;
  if (state.phase !== "playing" && command !== repeatLastCall) return;
  event.preventDefault();
  if (event.repeat) return;
  if (command === advanceRound) {
    if (event.timeStamp - lastCallTimestamp < CALL_DEBOUNCE_MS) return;
    lastCallTimestamp = event.timeStamp;
  }
  command();
}

/**
 * Finds an English voice that runs locally. A remote voice would receive the winners' names.
 * @returns {SpeechSynthesisVoice | undefined}
 */
function findLocalVoice() {
  const voices = (window.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService && voice.lang.startsWith("en"));
  return voices.find((voice) => voice.default) ?? voices.find((voice) => voice.lang === navigator.language) ?? voices[0];
}

/**
 * Cancels any current speech and speaks text, if there is a local voice.
 * @param {string} text
 * @returns {void}
 */
function speakText(text) {
  const voice = findLocalVoice();
  if (!voice) return;
  speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang, rate: 0.9 }));
}

/**
 * Binds the shortcuts to currentPage, speaks a new or repeated call, and keeps the screen on.
 * A bingo view calls it on every render.
 * @param {Page} currentPage
 * @returns {void}
 */
export function updateCaller(currentPage) {
  page = currentPage;
  const state = concealHeldWins(getBingoState());
  const callKey = `${state.round}/${state.balls.length}/${state.repeats}/${state.last_ball_prizes.length > 0}`;
  if (isSpeechEnabled && callKey !== lastCallKey && state.balls.length && !state.cancel_reason) speakText(formatSpokenCall(state));
  lastCallKey = callKey;
  if (!document.hidden && !state.ended) wakeLockRequest ??= acquireWakeLock();
}

/**
 * Acquires a screen wake lock, because there is no user input while the auto-call timer runs.
 * @returns {Promise<void>}
 */
async function acquireWakeLock() {
  const lock = await navigator.wakeLock?.request("screen").catch(() => undefined);
  lock?.addEventListener("release", () => {
    wakeLockRequest = undefined;
  });
}

/**
 * Renders the button that toggles speech.
 * @returns {HTMLElement}
 */
export const renderSpeechButton = () =>
  h("button", { id: "voice", "aria-pressed": isSpeechEnabled, onclick: toggleSpeech }, isSpeechEnabled ? "Voice is on" : "Voice is off");

/**
 * Enables or disables speech, or shows a toast if there is no local voice.
 * @returns {void}
 */
function toggleSpeech() {
  if (!isSpeechEnabled && !findLocalVoice()) {
    showToast("This browser has no English voice of its own. Add one in the computer’s speech settings, or read the calls out.");
    return;
  }
  isSpeechEnabled = !isSpeechEnabled;
  if (isSpeechEnabled) speakText("Eyes down.");
  page.render();
}

addEventListener("click", blurClickedButton);
addEventListener("keydown", handleShortcut, true);
findLocalVoice(); // the first call of getVoices makes the browser load them
