// The entry point of the operator's page, which shows the lobby or the node's current table.
/** @import { Content } from "./public/dom.js" */
/** @import { GameModule, NodeState, Page, Tab, TableState } from "./types.js" */
import { sendRequest, subscribeToState } from "./public/api.js";
import { h, patchChildren } from "./public/dom.js";
import { formatCount, formatList } from "./public/format.js";
import { renderTimelineCard } from "./public/timeline.js";
import { renderLobby } from "./lobby.js";
import { formatTrustLine, leaveTable, listTableTimeline, renderMembershipNotices, renderOwnerButtons } from "./membership.js";
import { renderAudit, renderHistory, renderLog, renderNetwork, renderPlayers } from "./panels.js";

/** @type {{node?: NodeState, table?: TableState | null, isOffline?: boolean}} */
const state = {};
/** @type {Record<string, GameModule>} */
const games = {};
/** @type {Promise<void> | undefined} */
let gamesLoaded;

/** @type {Page} */
const page = {
  games,
  render: renderPage,
  get node() { return state.node; },
  get table() { return state.table; },
  get isOffline() { return state.isOffline; },
  get tabId() { return location.hash.slice(1); },
  postAction: (name, body = {}) => sendRequest(`/api/game/${name}`, body),
};

/**
 * Loads a game's module and stylesheet, and then adds the module to games.
 * @param {string} name
 * @returns {Promise<void>}
 */
async function loadGame(name) {
  const link = h("link", { rel: "stylesheet", href: `/games/${name}.css` });
  const stylesheetLoaded = new Promise((resolve) => {
    link.onload = resolve;
    link.onerror = resolve;
  });
  document.head.append(link);
  const [gameModule] = await Promise.all([import(`./games/${name}.js`), stylesheetLoaded]);
  games[name] = gameModule;
}

/**
 * Updates the document from state, once both events have arrived and all games are loaded.
 * @returns {void}
 */
function renderPage() {
  const { node, table } = state;
  if (!node || table === undefined) return;
  if (!node.games.every((name) => games[name])) {
    gamesLoaded ??= Promise.all(node.games.map(loadGame)).then(renderPage);
    return;
  }
  document.title = table ? `${table.name} · Tombola` : "Tombola";
  const game = games[table?.game];
  const renderFullWindow = game?.fullWindowViews?.[page.tabId];
  patchChildren(document.getElementById("app"),
    state.isOffline && h(".banner", { role: "alert" }, "Tombola is not running on this laptop. Start it again, and this page carries on."),
    renderFullWindow ? renderFullWindow(table.state, page) : renderLayout(table, game));
}

/**
 * Lists the tabs of table, or of the lobby if table is null. The first is the default.
 * @param {TableState | null} table
 * @param {GameModule | undefined} game
 * @returns {Tab[]}
 */
function listTabs(table, game) {
  const commonTabs = [
    { id: "network", title: "Network", render: renderNetwork },
    { id: "history", title: "Past games", render: renderHistory },
    { id: "audit", title: "Check a game", render: renderAudit },
  ];
  if (!table) {
    const lobbyTabs = Object.values(games).flatMap((gameModule) => gameModule.lobbyTabs ?? []);
    return [{ id: "", title: "Lobby", render: renderLobby }, ...lobbyTabs, ...commonTabs];
  }
  return [
    { id: "", title: "Game", render: renderGameTab },
    ...(game?.listTableTabs?.(table.state, page) ?? []),
    { id: "players", title: "Players", render: renderPlayers },
    { id: "log", title: "Log", render: renderLog },
    ...commonTabs,
  ];
}

/**
 * Renders the header, the active tab and the footer.
 * @param {TableState | null} table
 * @param {GameModule | undefined} game
 * @returns {HTMLElement}
 */
function renderLayout(table, game) {
  const tabs = listTabs(table, game);
  const activeTab = tabs.find(({ id }) => id === page.tabId) ?? tabs[0];
  return h(".frame",
    h("header.top",
      h(".brand", h("img", { src: "/public/icon.svg", alt: "" }), h("h1", table ? table.name : "Tombola"), table && h("small", `#${table.code}`)),
      h("nav", { "aria-label": "Pages" }, tabs.map(({ id, title }) => h("a", { href: `#${id}`, "aria-current": id === activeTab.id ? "page" : null }, title))),
      table && h("button.leave", { onclick: () => leaveTable(page) }, "Leave")),
    h("main", { key: `${table?.id}/${activeTab.id}` }, h(".notices", table && renderMembershipNotices(page)), activeTab.render(page)),
    table && h("footer", formatTrustLine(table)));
}

/**
 * Renders the Game tab: convictions, the seating status, the game's own view and the timeline.
 * @param {Page} page
 * @returns {Content}
 */
function renderGameTab(page) {
  const { table } = page;
  const game = games[table.game];
  if (table.called_off || table.removed) return renderTimelineCard(listTableTimeline(table)); // the game's state is no longer updated
  return [
    h("", table.convicted.map(({ nick, detail }) => h("p.notice.bad", h("b", `${nick} was caught cheating: `), `${detail}.`))),
    !table.closed && !game?.rendersSeating && renderSeating(table),
    game ? game.renderGame(table.state, page) : h("p.card", `This page cannot show ${table.game}. The players and the log are above.`),
    renderTimelineCard(listTableTimeline(table)),
  ];
}

/**
 * Renders the seated players and the free seats of a table that has no roster yet.
 * @param {TableState} table
 * @returns {HTMLElement}
 */
function renderSeating(table) {
  const nicks = table.players.map((player) => player.nick);
  return h("section.card.seating",
    h("h2", `Waiting for ${table.waiting.for}`),
    h("p", `Seated: ${formatList(nicks)}. ${formatCount(table.free, "seat")} free. The others start Tombola on this network and join “${table.name}”.`),
    h(".row", renderOwnerButtons(table), table.owner && nicks.length > 1 && h("a.button", { href: "#players" }, "Remove a seat")));
}

history.replaceState(null, "", location.pathname + location.hash); // removes the token, which is now in a cookie
addEventListener("hashchange", renderPage);
subscribeToState("/api/state", ["node", "table"], state, renderPage);
