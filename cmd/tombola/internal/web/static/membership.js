// The notices and controls with which seats join, leave and are removed, at every game.
/** @import { Content } from "./public/dom.js" */
/** @import { Application, Page, Player, Refusal, TableState, TimelineEntry } from "./types.js" */
import { sendRequest } from "./public/api.js";
import { h, requestConfirmation } from "./public/dom.js";
import { formatCount, formatList, formatSentence } from "./public/format.js";
import { listTimelineEntries } from "./public/timeline.js";

/** @type {Set<string>} the keys of the refusals that the user has dismissed */
const dismissedRefusalKeys = new Set();

/**
 * Posts body to path if the user confirms.
 * @param {[string, string, string]} dialog the arguments of requestConfirmation
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>} the response, or undefined
 */
async function postIfConfirmed(dialog, path, body = {}) {
  const isConfirmed = await requestConfirmation(...dialog);
  return isConfirmed ? sendRequest(path, body) : undefined;
}

/**
 * Reports whether this node can still affect table.
 * @param {TableState} table
 * @returns {boolean}
 */
const isParticipating = (table) => Boolean(table.nick) && !table.done && !table.error && !table.called_off && !table.leaving;

/**
 * Reports whether this node may submit the opener's commands now.
 * @param {TableState} table
 * @returns {boolean}
 */
const canManage = (table) => table.owner && isParticipating(table);

/**
 * Returns the nick of the seat that has the opener's powers.
 * @param {TableState} table
 * @returns {string}
 */
const getOwnerNick = (table) => table.players[0]?.nick ?? "the host";

/**
 * Returns the phrase that says when a change of seats applies at the current table.
 * @param {Page} page
 * @returns {string}
 */
export const getSeatChangeTime = ({ table, games }) => games[table.game]?.seatChangeTime ?? "from the next round";

/**
 * Returns when the opener's end of the table applies, as an adverbial phrase.
 * @param {Page} page
 * @returns {string}
 */
const getEndTime = ({ table, games }) => games[table.game]?.seatChangeTime ?? "after this round";

/**
 * Lists the table's changes and abandoned rounds, and then the departures and removals that
 * no roster reflects yet.
 * @param {TableState} table
 * @returns {TimelineEntry[]}
 */
export function listTableTimeline(table) {
  const pendingEntries = table.players.filter(({ standing }) => standing === "left" || standing === "removed").map(({ nick, standing }) =>
    ({ round: table.round, text: standing === "left" ? `${nick} has left.` : `${nick} is being removed.`, isWarning: false }));
  return [...listTimelineEntries(table.changes, table.state?.abandoned), ...pendingEntries];
}

/**
 * Formats the table's guarantees. Before the roster they depend on seats that are still free,
 * except at a hosted table, whose guarantees count the seats that are taken.
 * @param {TableState} table
 * @returns {string}
 */
export function formatTrustLine(table) {
  if (table.called_off) return "";
  return !table.closed && table.free > 0 && !table.state?.hosted ? `Once every seat is taken – ${table.assurance}` : table.assurance;
}

/**
 * Formats the consequences of this seat's departure.
 * @param {Page} page
 * @returns {string}
 */
function formatLeaveWarning({ table, games }) {
  if (table.applying) return "Your request for a seat is withdrawn.";
  if (!table.closed) return table.owner ? "You opened this table, so it is called off, and the others are told." : "Your seat is free for somebody else at once.";
  if (games[table.game]?.hasFixedSeats) return "You give up your seat for good. A player who leaves resigns the game in progress.";
  return table.owner || table.players.some(({ nick, role }) => nick === table.nick && role === "caller")
    ? "You run this table. Unless another laptop may take over, it ends for everybody, and cannot be started again."
    : "You give up your seat, and the game goes on without you. You can join again while a seat is free.";
}

/**
 * Leaves the table and returns to the lobby.
 * @param {boolean} keepsSeat whether to close the session without a departure
 * @returns {Promise<boolean>} whether the node is in the lobby
 */
async function returnToLobby(keepsSeat) {
  const response = await sendRequest("/api/leave", { keep_seat: keepsSeat });
  if (response) location.hash = "";
  return Boolean(response);
}

/**
 * Departs from the table. A seat that is still playing must confirm.
 * @param {Page} page
 * @returns {Promise<void>}
 */
export async function leaveTable(page) {
  const isConfirmed = !isParticipating(page.table) || await requestConfirmation("Leave this table?", formatLeaveWarning(page), "Yes, leave");
  if (isConfirmed) await returnToLobby(false);
}

/**
 * Returns to the lobby without a departure, after confirmation.
 * @returns {Promise<void>}
 */
async function closeKeepingSeat() {
  const detail = "The others are not told, and may be left waiting. You can come back from Past games.";
  const isConfirmed = await requestConfirmation("Step away from this table?", detail, "Yes, step away");
  if (isConfirmed) await returnToLobby(true);
}

/**
 * Opens the table's session again, which applies for a seat.
 * @param {TableState} table
 * @returns {Promise<void>}
 */
async function applyAgain(table) {
  const isInLobby = await returnToLobby(true);
  if (isInLobby) await sendRequest("/api/resume", { id: table.id });
}

/**
 * Renders a notice with buttons.
 * @param {string} id
 * @param {string} title
 * @param {string} detail
 * @param {...Content} buttons
 * @returns {HTMLElement}
 */
const renderNotice = (id, title, detail, ...buttons) =>
  h("section.notice.row", { id, key: id, role: "status" }, h("p.grow", h("b", title), " ", detail), buttons);

/**
 * Renders what the table or this seat waits for, and what the user can do about it.
 * @param {Page} page
 * @returns {Content}
 */
export function renderMembershipNotices(page) {
  const { table } = page;
  const lobbyButton = h("button.primary", { id: "lobby", onclick: () => returnToLobby(false) }, "Back to the lobby");
  if (table.removed) {
    return renderNotice("removed", "You have no seat at this table.", `${getOwnerNick(table)} has removed this laptop, or turned it away.`,
      h("button", { id: "apply-again", onclick: () => applyAgain(table) }, "Ask to join again"), lobbyButton);
  }
  if (table.called_off) return renderNotice("called-off", "This table was called off.", "Nothing was played. Join another table, or open your own.", lobbyButton);
  if (table.error) return renderNotice("stopped", "This laptop has stopped playing.", formatSentence(table.error), lobbyButton);
  if (table.leaving) {
    return renderNotice("leaving", "Leaving…", "This laptop finishes what it has begun, and tells the others.",
      h("button", { id: "leave-now", onclick: closeKeepingSeat }, "Don’t wait"));
  }
  return [
    renderConnectivity(page),
    table.missing && renderStall(page),
    table.needs_consent && renderConsentRequest(page),
    table.applying && renderOwnApplication(page),
    table.ending && !table.done && renderNotice("ending", `The table ends ${getEndTime(page)}.`, `It is waiting for ${table.waiting.for || "the other seats"}.`),
    h(".stack", canManage(table) ? table.applicants.map((applicant) => renderApplicant(applicant, page)) : []),
    canManage(table) && renderRefusals(page),
  ];
}

/**
 * Renders a notice if this node's own connectivity blocks its seat.
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
function renderConnectivity(page) {
  const { table } = page;
  if (table.connectivity === "out-of-contact" && !table.missing) {
    return renderNotice("out-of-contact", "This laptop is out of contact with most of the table.",
      "It reports nobody late, and goes on when contact returns. Check the network.");
  }
  const detail = "If this laptop has lost a message that it signed, the seat may sign a different one and be convicted of cheating.";
  return table.connectivity === "awaiting-sync" &&
    renderNotice("awaiting-sync", "This seat was restarted, and waits to sync with another seat.", "It signs nothing until one answers.",
      h("button", { id: "continue", onclick: () => postIfConfirmed(["Continue without a sync?", detail, "Yes, continue"], "/api/continue") }, "Continue without a sync"),
      h("button.quiet", { id: "leave-unsynced", onclick: () => leaveTable(page) }, "Leave"));
}

/**
 * Renders the owner's offer to force a successor.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderStall({ table }) {
  const nicks = formatList(table.missing) || "Most of the table";
  const ballCount = table.state?.round === table.round ? table.state.balls?.length : 0;
  const loss = `Round ${table.round} is then abandoned${ballCount ? `, with the ${formatCount(ballCount, "ball")} called so far` : ""}`;
  const detail = `${loss}. Every screen and the game’s record will say that you forced this. It cannot be undone.`;
  return renderNotice("stalled", `${nicks} cannot be reached.`, `Check that they are awake and on the network, and the game goes on by itself. Or go on without them. ${loss}.`,
    h("button.primary", { id: "force", onclick: () => postIfConfirmed([`Go on without ${nicks}?`, detail, "Yes, go on"], "/api/continue") }, "Go on without them"));
}

/**
 * Renders the request to consent to a roster in which most seats are new, or which the only caller has forced.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderConsentRequest(page) {
  if (page.table.forced_by) {
    return renderNotice("consent", `${page.table.forced_by} has gone on without a majority.`,
      "Most of the table is here, but nobody else may call. Following abandons an undecided round.",
      h("button.primary", { id: "give-consent", onclick: () => sendRequest("/api/continue", {}) }, "Follow"),
      h("button", { onclick: () => leaveTable(page) }, "Leave"));
  }
  const nicks = formatList(page.table.changes.at(-1)?.joined ?? []);
  return renderNotice("consent", "Most of the table is new.", `${nicks} joined. If one person runs them all, that person could foresee a deal. Play on only if you trust them.`,
    h("button.primary", { id: "give-consent", onclick: () => sendRequest("/api/continue", {}) }, "Play with them"),
    h("button", { onclick: () => leaveTable(page) }, "Leave"));
}

/**
 * Renders what this node's application for a seat waits for.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderOwnApplication(page) {
  const { table } = page;
  const own = table.applicants.find(({ nick }) => nick === table.nick);
  const owner = getOwnerNick(table);
  const detail = own?.needs_approval ? `${owner} has to let you in. You then play ${getSeatChangeTime(page)}.`
    : table.closed ? `You play ${getSeatChangeTime(page)}.` : `${owner}’s laptop gives out the seats, and has to be running.`;
  return renderNotice("applying", "You have asked for a seat.", detail, h("button", { id: "withdraw-application", onclick: () => leaveTable(page) }, "Withdraw"));
}

/**
 * Renders an applicant, with the owner's buttons.
 * @param {Application} applicant
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
function renderApplicant({ nick, holder, fingerprint, needs_approval: needsApproval }, page) {
  const refusal = [`Turn ${nick} away?`, "That laptop is told. It can ask again.", "Yes, turn away"];
  return (needsApproval || page.table.closed) && h("section.notice.row.applicant", { key: fingerprint, role: "status" },
    h("p.grow", h("b", needsApproval ? `${nick} asks to join.` : `${nick} plays ${getSeatChangeTime(page)}.`), " Card: ", holder, ", ", h("code", { title: fingerprint }, fingerprint.slice(0, 16))),
    needsApproval && h("button.primary", { "aria-label": `Let in: ${nick}`, onclick: () => sendRequest("/api/admit", { nick }) }, "Let in"),
    h("button", { "aria-label": `Turn away: ${nick}`, onclick: () => postIfConfirmed(refusal, "/api/remove", { nick }) }, "Turn away"));
}

/**
 * Renders the refusals that the user has not dismissed.
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
function renderRefusals(page) {
  /** Formats a key that changes with each attempt. @type {(refusal: Refusal) => string} */
  const formatKey = ({ nick, reason, attempts }) => JSON.stringify([page.table.id, nick, reason, attempts]);
  const refusals = page.table.refusals.filter((refusal) => !dismissedRefusalKeys.has(formatKey(refusal)));
  /** Hides the displayed refusals. @type {() => void} */
  const dismissRefusals = () => {
    for (const refusal of refusals) dismissedRefusalKeys.add(formatKey(refusal));
    page.render();
  };
  return refusals.length > 0 && h("section.notice.row", { id: "refused", role: "status" },
    h(".grow", refusals.map(({ nick, reason, attempts }) => h("p", h("b", `${nick} could not join: `), reason, attempts > 1 ? ` (${attempts} tries).` : ".")),
      h("small", "The names are what those laptops say, and are not checked.")),
    h("button", { onclick: dismissRefusals }, "OK"));
}

/**
 * Reports whether this node may remove seats now.
 * @param {Page} page
 * @returns {boolean}
 */
export const canRemoveSeats = ({ table, games }) => canManage(table) && !(table.closed && games[table.game]?.hasFixedSeats);

/**
 * Renders the button that removes player, unless it is this seat or has gone.
 * @param {Player} player
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
export function renderRemoveButton({ nick, standing }, page) {
  const { table } = page;
  const detail = table.closed ? `The seat is free ${getSeatChangeTime(page)}. Every screen and the game’s record will show it.` : "The seat is free at once, and that laptop is told.";
  return nick !== table.nick && standing !== "left" && standing !== "removed" &&
    h("button", { "aria-label": `Remove seat: ${nick}`, onclick: () => postIfConfirmed([`Remove ${nick}?`, detail, "Yes, remove"], "/api/remove", { nick }) }, "Remove");
}

/**
 * Renders the owner's buttons that begin with fewer seats, and that end the table or call it off.
 * @param {TableState} table
 * @param {boolean} [offersBegin] false if the game's own controls begin the table
 * @returns {Content}
 */
export function renderOwnerButtons(table, offersBegin = true) {
  const callOff = ["Call this table off?", "Nothing is played, and the others are told. It cannot be undone.", "Yes, call it off"];
  const end = ["End this table?", "Any round or bet that has begun is finished first. No more can be played after it.", "Yes, end it"];
  return canManage(table) && [
    offersBegin && table.early && h("button.primary", { id: "begin", onclick: () => sendRequest("/api/begin", {}) }, `Begin with ${formatCount(table.players.length, "seat")}`),
    table.closed
      ? h("button", { id: "end-table", disabled: table.ending, onclick: () => postIfConfirmed(end, "/api/end") }, "End the table")
      : h("button", { id: "call-off", onclick: () => postIfConfirmed(callOff, "/api/end") }, "Call it off"),
  ];
}

/**
 * Renders the button that returns to the lobby without a departure.
 * @param {TableState} table
 * @returns {HTMLElement | false}
 */
export const renderStepAwayButton = (table) =>
  isParticipating(table) && h("button.quiet", { id: "step-away", onclick: closeKeepingSeat }, "Step away, and keep my seat");
