package chess

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/witness"
)

// A round is one game. While neither player is convicted each slot holds one
// message, so the fields that keep "the" message do not depend on the order of
// arrival. After a conviction only the other player's side is read.
type round struct {
	*Game
	number  int
	tracker *witness.ReceiptTracker
	events  []game.Event

	commits       map[game.Hash]*commit
	reveals       map[game.Hash]*game.Message
	whiteOpenings map[game.Hash]*Opening // by White's message
	turns         map[game.Hash]*turn
	sides         [2]side // the opener's, and the other player's

	openingTurn *turn // Black's Opening
	head        *turn // the last turn, excluding a Flag or an Acknowledge
	flag        *turn // the earliest Flag

	summary *roundSummary // replaces most other fields once the round is evicted
}

// A side is what one player has signed.
type side struct {
	commit          *commit
	reveal, opening *game.Message
	terms           *Opening
	last            *turn
	preimages       [3][]byte // by secret
}

func (g *Game) getOrAddRound(number int) *round {
	if g.rounds[number] == nil {
		g.rounds[number] = &round{
			Game: g, number: number, tracker: witness.NewReceiptTracker(g.table, uint32(number)),
			commits: map[game.Hash]*commit{}, reveals: map[game.Hash]*game.Message{},
			whiteOpenings: map[game.Hash]*Opening{}, turns: map[game.Hash]*turn{},
		}
	}
	return g.rounds[number]
}

func (r *round) side(seat int) *side { return &r.sides[min(seat, 1)] }

func (r *round) step(kind game.Kind, index int) game.StepID {
	return game.StepID{Round: uint32(r.number), Kind: kind, Index: uint32(index)}
}

func (r *round) addTurn(t *turn, seat int) {
	r.turns[t.ID] = t
	if s := r.side(seat); s.last == nil || s.last.Index < t.Index {
		s.last = t
	}
	switch {
	case t.Action == Flag:
		if r.flag == nil || t.Index < r.flag.Index {
			r.flag = t
		}
	case t.Action == Acknowledge, t.previous != r.head:
	case t.previous == nil:
		r.openingTurn, r.head = t, t
		r.events = append(r.events, r.newBeganEvent(t.terms))
	default:
		r.head = t
		if t.Move != "" && r.flag == nil {
			r.events = append(r.events, r.newMovedEvent(t))
		}
	}
}

// findFinalTurn returns the turn that ended the game, ignoring convictions, or nil. A
// turn that the opponent could still claim as late does not end it yet.
func (r *round) findFinalTurn() *turn {
	switch {
	case r.flag != nil:
		return r.flag
	case r.head != nil && r.head.isGameOver() && r.tracker.IsTurnFinal(r.head.ID):
		return r.head
	}
	return nil
}

// forfeitingSeats returns the players who forfeit this game: a conviction loses
// the game of the violation, regardless of the position, and any that began
// after it.
func (r *round) forfeitingSeats() game.SeatSet { return r.table.ConvictedBy(r.number) & r.players() }

// findForfeitWinner returns the opponent of the forfeiting player. ok is false
// unless exactly one player forfeits.
func (r *round) findForfeitWinner() (seat int, ok bool) {
	for cheat := range r.forfeitingSeats().All() {
		return r.opponent(cheat), r.forfeitingSeats().Len() == 1
	}
	return 0, false
}

func (r *round) status() game.Status {
	switch cheats := r.forfeitingSeats().Len(); {
	case cheats == 2, cheats == 0 && r.flag != nil && r.tracker.IsContested(r.flag.previous.ID):
		return game.Forked
	case cheats == 1, r.findFinalTurn() != nil:
		return game.Finished
	}
	return game.Unfinished
}

// isUnplayed reports whether a conviction ended the table before this game
// began.
func (r *round) isUnplayed() bool {
	earlier := r.table.ConvictedBy(r.number-1) & r.players()
	seat, ok := r.findForfeitWinner()
	return r.number > 1 && earlier != 0 && (!ok || r.side(seat).commit == nil)
}

// findPendingTurn returns the awaited move, if there is one.
func (r *round) findPendingTurn() (witness.PendingTurn, bool) {
	if r.head == nil || r.head.isGameOver() || r.status() != game.Unfinished {
		return witness.PendingTurn{}, false
	}
	return witness.PendingTurn{PreviousID: r.head.ID, WaitingSeat: r.seatOf(r.head.Author), Timeout: r.settings.MoveTimeout}, true
}
