package web

import (
	"context"
	"net/http"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// pageFactories has the constructor of each game's page, by the game's name.
var pageFactories = map[string]func(pageConfig) (page, error){
	bingo.Name: newBingoPage,
	chess.Name: func(pageConfig) (page, error) { return &chessPage{}, nil },
	dice.Name:  func(pageConfig) (page, error) { return &dicePage{}, nil },
}

// newPage returns the page for the game of cfg.charter. If that game has none, only the
// common panels work.
func newPage(cfg pageConfig) (page, error) {
	if factory, ok := pageFactories[cfg.charter.Game]; ok {
		return factory(cfg)
	}
	return &basePage{}, nil
}

// A pageConfig identifies a page's table, and the node's part in it.
type pageConfig struct {
	tableID       game.Hash
	charter       *game.Charter
	home          store.Home
	isSeated      bool   // false for a watcher
	isAuto        bool   // the seat plays by itself
	notifyChanged func() // signals a state change without a table change
	cheat         HostCheat
}

// A page is one game's part of the operator's page, at one table.
type page interface {
	// listInitialCommands returns what a seat submits before its first step.
	listInitialCommands() []game.Command
	// attach sets the page's session. It is called once, before the methods below.
	attach(*node.Session)
	// buildState returns the JSON value for the game's view. The table may have no roster yet.
	buildState(game.Snapshot[game.State]) any
	// listActions returns the view's actions by name.
	listActions() map[string]action
}

// A guestPage is a page that also serves guests.
type guestPage interface {
	// Handler serves all guest routes except the public files.
	http.Handler
	// publishToGuests is called with the latest snapshot after each change.
	publishToGuests(game.Snapshot[game.State])
	// relayAnswers passes the phones' part of each cut to the seat, until its context ends.
	relayAnswers(context.Context)
	// setGuestURLs sets where phones reach the node, or nil if they are shut out.
	setGuestURLs([]string)
	// disconnectGuests ends the guests' streams when the node leaves the table.
	disconnectGuests()
}

// A basePage is a page without state or actions. Each game's page embeds it.
type basePage struct{ session *node.Session }

func (*basePage) listInitialCommands() []game.Command      { return nil }
func (p *basePage) attach(session *node.Session)           { p.session = session }
func (*basePage) buildState(game.Snapshot[game.State]) any { return nil }
func (*basePage) listActions() map[string]action           { return nil }

// newCommandAction returns an action that submits the command that build makes of its request.
func (p *basePage) newCommandAction[In any](build func(In) game.Command) action {
	return newVoidAction(func(ctx context.Context, in In) error { return p.session.SubmitCommand(ctx, build(in)) })
}

// An action takes a JSON request body, and returns the response or an error to show to the
// user.
type action func(ctx context.Context, body []byte) (any, error)

// newAction returns an action that passes its decoded request to handle.
func newAction[In, Out any](handle func(context.Context, In) (Out, error)) action {
	return func(ctx context.Context, body []byte) (any, error) {
		in, err := decodeJSON[In](body)
		if err != nil {
			return nil, err
		}
		return handle(ctx, in)
	}
}

// newVoidAction is newAction for an empty response.
func newVoidAction[In any](handle func(context.Context, In) error) action {
	return newAction(func(ctx context.Context, in In) (none, error) { return none{}, handle(ctx, in) })
}

// none is an empty request or response.
type none struct{}
