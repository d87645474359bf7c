package web

import (
	"errors"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node"
)

// errorHints maps errors of the lower layers to their fix on the operator's page. A hint
// names a flag only where the page has no control for it.
var errorHints = []struct {
	target error
	hint   string
}{
	{bingohost.ErrNoTickets, "let phones join, or register paper tickets"},
	{catalog.ErrNoTicketHolder, "tick “I play a ticket too”, or allow other laptops"},
	{catalog.ErrWitnessesNotListed, "start tombola with --callers and a file that lists those cards"},
	{chess.ErrGameEvicted, "`tombola history` writes its settlement"},
	{bingohost.ErrRoundStarted, "change it when that round is over"},
	{game.ErrCardSeated, "use another card"},
	{game.ErrNoWitnessSeat, "join as a player, or watch"},
	{game.ErrWitnessNotListed, "ask the opener to add it to the list of callers"},
	{node.ErrCallerNotAllowed, "it is not in the list of callers that tombola was started with"},
	{node.ErrHomeHasSeat, "join it to take that seat back"},
	{node.ErrInvalidTableCode, "choose the table from the list"},
	{node.ErrTableOver, "watch it to see how it went"},
	{node.ErrTableUnreachable, "watch it from a laptop that reaches both, or run `tombola doctor`"},
	{ErrGuestListen, "restart tombola with a free port, as in --guests 0.0.0.0:8081"},
}

// describeError returns the text that a page shows for err.
func describeError(err error) string {
	switch {
	case errors.Is(err, bingo.ErrNotHost):
		return "this laptop is not the one that calls"
	case errors.Is(err, bingo.ErrNotBetweenRounds):
		return "the evening can end only between rounds"
	}
	if hint := findHint(err); hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}

// findHint returns the fix for err, or "" if there is none.
func findHint(err error) string {
	for _, row := range errorHints {
		if errors.Is(err, row.target) {
			return row.hint
		}
	}
	if _, ok := errors.AsType[*game.NickError](err); ok {
		return "choose another name"
	}
	if _, ok := errors.AsType[*node.ReplacedError](err); ok {
		return "join the new one from the lobby"
	}
	if _, ok := errors.AsType[*node.NotFoundError](err); ok {
		return "check the name, and that both laptops are on the same network"
	}
	if _, ok := errors.AsType[*node.StoredProtocolError](err); ok {
		return "open a new table, or finish this one with the earlier release"
	}
	return ""
}
