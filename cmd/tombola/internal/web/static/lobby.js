// The lobby: the form that opens a table, and the list of tables to join.
/** @import { Content } from "./public/dom.js" */
/** @import { Listing, Page } from "./types.js" */
import { sendRequest } from "./public/api.js";
import { createSubmitHandler, h, renderField } from "./public/dom.js";
import { formatCount } from "./public/format.js";

/** @type {string | undefined} */
let selectedGame;
let isRequestPending = false;

/**
 * Renders the Lobby tab.
 * @param {Page} page
 * @returns {Content}
 */
export function renderLobby(page) {
  const { node, games } = page;
  selectedGame ??= games[node.flags.game] ? node.flags.game : node.games[0];
  return [
    h(".welcome",
      h("", h("h2", "Games that nobody can fix"), h("p.muted", "Every laptop at the table checks every move. No internet is needed.")),
      renderField("Your name", h("input", { id: "nick", value: node.nick, maxlength: 32, autocomplete: "nickname" }))),
    h(".columns", renderOpenForm(page), renderTableList(page)),
  ];
}

/**
 * Posts an open or join request with the user's nick. The buttons are disabled meanwhile.
 * @param {Page} page
 * @param {string} path
 * @param {object} request
 * @returns {Promise<void>}
 */
async function enterTable(page, path, request) {
  isRequestPending = true;
  page.render();
  await sendRequest(path, { nick: document.getElementById("nick").value, ...request });
  isRequestPending = false;
  page.render();
}

/**
 * Renders the form that opens a table of the selected game.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderOpenForm(page) {
  const { node, games } = page;
  const onsubmit = createSubmitHandler(({ name, ...flags }) => enterTable(page, "/api/open", { name, flags: { game: selectedGame, ...flags } }));
  /** Shows the form of the game name. @type {(name: string) => void} */
  const selectGame = (name) => {
    selectedGame = name;
    page.render();
  };
  return h("form.card.stack", { id: "open", onsubmit },
    h("h2", "Open a table"),
    node.games.length > 1 && h(".segments", { role: "group", "aria-label": "Game" },
      node.games.map((name) => h("button", { type: "button", "data-game": name, "aria-pressed": name === selectedGame, onclick: () => selectGame(name) }, games[name].title))),
    h("p.muted", games[selectedGame]?.description),
    renderField("Name of the table", h("input", { name: "name", required: true, maxlength: 32, value: new Date().toLocaleDateString("en", { weekday: "long" }) })),
    h(".stack", { key: selectedGame }, games[selectedGame]?.renderFormFields(node.flags)),
    h("button.primary.big", { type: "submit", disabled: isRequestPending }, "Open the table"));
}

/**
 * Renders the tables that the node has discovered.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderTableList(page) {
  const { tables } = page.node;
  return h("section.card.stack", { id: "tables" },
    h("h2", "Join a table"),
    tables.length === 0 && h("p.empty", "No table is open on this network yet. One appears here as soon as somebody opens it."),
    h("ul.rows", tables.map((listing) => renderListing(listing, page))));
}

/**
 * Renders one discovered table, with a button for each way to join it.
 * @param {Listing} listing
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderListing(listing, page) {
  const game = page.games[listing.game];
  /** Renders a button that joins with options. @type {(classes: string, label: string, options: object) => HTMLElement} */
  const renderJoinButton = (classes, label, options) => h(`button.${classes}`, {
    disabled: isRequestPending, "aria-label": `${label}: ${listing.name}`,
    onclick: () => enterTable(page, "/api/join", { table: `${listing.name}#${listing.id}`, ...options }),
  }, label);
  const hasFreeSeat = listing.free > 0 && !listing.over;
  const availability = listing.over ? "over" : listing.free ? `${formatCount(listing.free, "seat")} free` : "under way";
  return h("li", { key: listing.id },
    h(".grow", h("b", listing.name), h("small", ` #${listing.code}`), h("p.muted", `${game?.title ?? listing.game}, opened by ${listing.opener}; ${availability}`)),
    hasFreeSeat && renderJoinButton("join.primary", "Join", {}),
    hasFreeSeat && game?.allowsWitnesses ? renderJoinButton("witness", "Witness", { witness: true }) : null,
    renderJoinButton("watch", "Watch", { watch: true }));
}
