package dealing

import (
	"math"

	"github.com/tombola-p2p/tombola/game"
)

// A ballot number is a term and an attempt within it, so each has one caller.
const (
	attemptBits = 8
	lastAttempt = 1<<attemptBits - 1

	// noBallot is higher than every ballot. It is the ballot of a Leave, and of
	// a Late that references no Begin.
	noBallot = math.MaxUint32
)

func extractTerm(ballot uint32) uint32 { return ballot >> attemptBits }

func extractAttempt(ballot uint32) int { return int(ballot & lastAttempt) }

// An Agenda is what a caller opens a ballot for: a deal or, with IsEnd, the end of the roster.
type Agenda struct {
	Params Opaque `cbor:"2,keyasint"` // the game's parameters for the deal
	IsEnd  bool   `cbor:"3,keyasint,omitempty"`
	// CloseID, if set, is the proposed Close that the ballot decides instead of ending the table.
	CloseID game.Hash `cbor:"4,keyasint,omitzero"`
}

// A Ballot is the content of a valid Begin.
type Ballot struct {
	Agenda
	Number    uint32
	Caller    int
	Seats     game.SeatSet // those that are not excluded
	CutMethod CutMethod
}

// CurrentBallot returns the highest ballot of the current term, or nil.
func (r *Round) CurrentBallot() *Ballot {
	if b := r.currentBegin(); b != nil {
		return &b.Ballot
	}
	return nil
}

// HasBallots reports whether any term has a valid Begin.
func (r *Round) HasBallots() bool { return len(r.sortedBegins) > 0 }

// currentBegin returns the highest Begin if it is of the current term, and otherwise nil.
func (r *Round) currentBegin() *begin {
	if b := r.highestBegin(); b != nil && extractTerm(b.Number) == r.table.Term() {
		return b
	}
	return nil
}

// highestBegin returns the Begin of the highest ballot, or nil.
func (r *Round) highestBegin() *begin {
	if len(r.sortedBegins) == 0 {
		return nil
	}
	return r.sortedBegins[len(r.sortedBegins)-1]
}
