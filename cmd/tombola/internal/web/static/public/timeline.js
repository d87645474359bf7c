// The changes of seats and rules, and the abandoned rounds, which every screen shows.
/** @import { AbandonedRound, MembershipChange, TimelineEntry } from "../types.js" */
import { h } from "./dom.js";
import { formatList } from "./format.js";

/**
 * Formats what a change did, as sentences.
 * @param {MembershipChange} change
 * @returns {string}
 */
function formatChange({ round, seats, joined, left, removed, forced, rules }) {
  const parts = [
    left.length > 0 && `${formatList(left)} left`,
    removed.length > 0 && `${formatList(removed)} ${removed.length > 1 ? "were" : "was"} removed`,
    joined.length > 0 && `${formatList(joined)} joined`,
    rules && `the game is ${rules}`,
  ].filter(Boolean);
  const prefix = round > 1 || rules ? `From round ${round}` : "Change of seats"; // dice has a single round
  return `${prefix}: ${parts.join("; ") || "the seats are the same"}.${forced ? ` ${seats[0]} forced this, without a majority.` : ""}`;
}

/**
 * Formats an abandoned round and the balls that it had opened.
 * @param {AbandonedRound} abandoned
 * @returns {string}
 */
function formatAbandonedRound({ round, balls }) {
  const calls = !balls ? "" : balls.length ? ` after the calls ${balls.join(", ")}` : " before any ball was called";
  return `Round ${round} was abandoned${calls}.`;
}

/**
 * Lists changes and abandonedRounds in the order in which they happened.
 * @param {MembershipChange[]} changes
 * @param {AbandonedRound[]} [abandonedRounds]
 * @returns {TimelineEntry[]}
 */
export const listTimelineEntries = (changes, abandonedRounds = []) => [
  ...changes.map((change) => ({ round: change.round, text: formatChange(change), isWarning: change.forced })),
  ...abandonedRounds.map((abandoned) => ({ round: abandoned.round, text: formatAbandonedRound(abandoned), isWarning: true })),
].sort((a, b) => a.round - b.round); // the sort is stable, so a round's changes precede its abandonment

/**
 * Renders entries as a list.
 * @param {TimelineEntry[]} entries
 * @returns {HTMLElement}
 */
export const renderTimeline = (entries) => h("ul.timeline", entries.map(({ text, isWarning }) => h("li", { class: isWarning && "bad" }, text)));

/**
 * Renders entries in a card, or nothing if there are none.
 * @param {TimelineEntry[]} entries
 * @returns {HTMLElement | false}
 */
export const renderTimelineCard = (entries) =>
  entries.length > 0 && h("section.card.stack", { id: "changes" }, h("h3", "Changes at this table"), renderTimeline(entries));
