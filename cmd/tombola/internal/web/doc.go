// Package web serves a node's pages: the operator's, behind a token, and the guests', on a
// separate listener. All files are embedded, and there is no build step.
//
// The operator's page receives its whole state as server-sent events (state.go), and
// posts JSON (routes.go). The server reads a table through snapshots and queries, and
// changes it by submitting commands. Game rules are in the game's package: neither this
// package nor its scripts compute one. hint.go adapts the errors of lower layers to the page.
//
// # Adding a game
//
// A game adds three files, and a row of pageFactories in page.go.
//
// NAME.go has a type that implements [page], usually by embedding [basePage]. It converts
// the game's state to JSON, and requests to commands:
//
//	type dicePage struct{ basePage }
//
//	func (*dicePage) buildState(snapshot game.Snapshot[game.State]) any {
//		return diceState{CanBet: snapshot.State.(dice.State).CanBet}
//	}
//
//	func (p *dicePage) listActions() map[string]action {
//		return map[string]action{"bet": p.newCommandAction(func(in dice.PlaceBet) game.Command { return in })}
//	}
//
// A page that also implements [guestPage] serves the routes under /guest/.
//
// static/games/NAME.js is an ES module. GameModule in static/types.js gives the types of its
// exports:
//
//	title, description          the game's name and a one-line description, for the lobby
//	renderFormFields(flags)     the fields of the lobby's form
//	renderGame(state, page)     the Game tab; state is the JSON that the game's page built
//	allowsWitnesses             optional: true if a table can be joined as a witness
//	hasFixedSeats               optional: true if no seat can change once the table has begun
//	seatChangeTime              optional: when a change of seats applies, if not "from the next round"
//	rendersSeating              optional: true if renderGame also shows the wait for players
//	renderVerdict(verdict)      optional: details of one round of an audited transcript
//	listTableTabs(state, page)  optional: more tabs at a table, each {id, title, render}
//	lobbyTabs                   optional: more tabs in the lobby
//	fullWindowViews             optional: views by name, which fill the window at /#NAME
//
// Each field of the form has the JSON name of a field of [catalog.TableOptions]; flags is
// [Config.FormDefaults]. page is the Page of static/types.js: page.table is a [tableState],
// page.render() renders the page again, and page.postAction(name, body) resolves to the
// response, or to undefined after showing the error. Views are functions that return elements
// created by h, from static/public/dom.js, which also describes how the document is updated.
//
// static/games/NAME.css is loaded with it, after static/public/style.css. The
// content security policy allows no inline style or script.
//
// Package webtest drives the pages in Chromium and Firefox.
package web
