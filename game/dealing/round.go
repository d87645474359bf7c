package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Round is the state that the valid dealing messages of one round produce.
type Round struct {
	config Config
	table  tableView

	// Valid messages by ID. A ref that is invalid, or of another kind or round, is not found.
	begins         map[game.Hash]*begin
	commits        map[game.Hash]*commit
	shuffles       map[game.Hash]*shuffle
	seals          map[game.Hash]*seal
	drops          map[game.Hash]*drop
	starts         map[game.Hash]*start
	accepts        map[game.Hash]*accept
	promises       map[game.Hash]*promise
	timeoutReports map[game.Hash]*timeoutReport

	// These are sorted by ballot.
	sortedBegins    []*begin
	deals           []*Deal
	sortedStarts    []*start
	certifiedStarts []*start // those that a majority has accepted
	finalDeals      []*Deal  // at most one, unless a seat has equivocated

	begunBallots map[uint32]bool // those with at least one Begin
	acceptors    map[int]*acceptor
	isEnded      bool         // the end of the roster is final
	hasSuccessor bool         // another roster plays this round
	leftSeats    game.SeatSet // sent a Leave
	abstainers   game.SeatSet // sent a Leave that references no Accept

	reportsByBallot map[uint32]*ballotReports
	reporters       map[int]*reporter
	positions       map[int]position // by seat, the highest recorded

	shuffleProofs ProofCache[*deck.Deck]
}

// NewRound returns a round that has no message yet.
func NewRound(config Config) *Round {
	return &Round{
		config:          config,
		table:           tableView{config.Table},
		begins:          map[game.Hash]*begin{},
		commits:         map[game.Hash]*commit{},
		shuffles:        map[game.Hash]*shuffle{},
		seals:           map[game.Hash]*seal{},
		drops:           map[game.Hash]*drop{},
		starts:          map[game.Hash]*start{},
		accepts:         map[game.Hash]*accept{},
		promises:        map[game.Hash]*promise{},
		timeoutReports:  map[game.Hash]*timeoutReport{},
		begunBallots:    map[uint32]bool{},
		acceptors:       map[int]*acceptor{},
		reportsByBallot: map[uint32]*ballotReports{},
		reporters:       map[int]*reporter{},
		positions:       map[int]position{},
	}
}

// Effects are the consequences of one message for the game.
type Effects struct {
	game.Effects
	// BegunBallot is set if the message began the deal that is now in progress.
	BegunBallot *Ballot
	// UncutDeckID is set if the message is the last Shuffle of a deck whose dice are now due.
	UncutDeckID game.Hash
	// FinalDeal is set if the message made a deal final.
	FinalDeal *Deal
}

// An applyFunc adds a validated message to its round, and records the effects.
type applyFunc func(*Effects)

var validators = map[game.Kind]func(*Round, *game.Message, int) (applyFunc, error){
	KindBegin:     (*Round).validateBegin,
	KindPromise:   (*Round).validatePromise,
	KindCommit:    (*Round).validateCommit,
	KindComplaint: (*Round).validateComplaint,
	KindShuffle:   (*Round).validateShuffle,
	KindCut:       (*Round).validateCut,
	KindSeal:      (*Round).validateSeal,
	KindStart:     (*Round).validateStart,
	KindAccept:    (*Round).validateAccept,
	KindLate:      (*Round).validateLate,
	KindLeave:     (*Round).validatePromise,
	KindConfirm:   (*Round).validateConfirm,
}

// ValidateMessage is [game.Rules.ValidateMessage] for a message whose kind is
// in [ListKinds].
func (r *Round) ValidateMessage(m *game.Message, seat int) (func() Effects, error) {
	apply, err := validators[m.Kind](r, m, seat)
	if err != nil {
		return nil, err
	}
	return func() Effects {
		var effects Effects
		apply(&effects)
		r.recordPosition(seat, findMessagePosition(m))
		return effects
	}, nil
}

// DeriveBinding binds a proof to its purpose, its author's seat, and the ID of
// a Begin or a deal, which in turn fixes the roster and the table.
func (r *Round) DeriveBinding(purpose string, subjectID game.Hash, seat int) deck.Binding {
	return deck.Binding(wire.HashWithDomain(r.config.DomainPrefix+purpose, subjectID[:], r.table.Seats()[seat].ID[:]))
}

func (r *Round) newStepID(kind game.Kind, ballot uint32, index int) game.StepID {
	return game.StepID{Round: r.config.RoundNumber, Ballot: ballot, Kind: kind, Index: uint32(index)}
}

// checkEmptyStep returns an error unless m has the given kind and ballot, index
// 0 and no body.
func (r *Round) checkEmptyStep(m *game.Message, kind game.Kind, ballot uint32) error {
	if err := m.CheckBodySize(0); err != nil {
		return err
	}
	return m.CheckStep(r.newStepID(kind, ballot, 0))
}

// insertSorted adds item to a list that is sorted by compare.
func insertSorted[T any](list []T, item T, compare func(T, T) int) []T {
	index, _ := slices.BinarySearchFunc(list, item, compare)
	return slices.Insert(list, index, item)
}
