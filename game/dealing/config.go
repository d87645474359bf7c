package dealing

import (
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// Config is what a game fixes for one [Round].
type Config struct {
	Table       *game.TableView
	Rules       Rules
	RoundNumber uint32 // from 1
	DeckSize    int    // must be valid for [deck.New]
	CutMethod   CutMethod

	// DomainPrefix starts every hash domain, such as "bingo/".
	DomainPrefix string
	// ItemNoun is the plural by which descriptions and errors refer to the
	// items that a seat commits to.
	ItemNoun string
	// LastPlayStep bounds [Late.PlayStep]. The game numbers its steps after the
	// deal from 1. The last is each seat's statement of the result.
	LastPlayStep int

	// BeginDelay is how long an honest caller waits before the first Begin.
	BeginDelay time.Duration
	// IsHosted means that a person decides when the first Begin is sent, so the
	// seats wait for it without limit.
	IsHosted bool
	// FindVanishedSeats, if set, is [game.Reconfigurable.FindVanishedSeats] for this round.
	FindVanishedSeats func() game.SeatSet
	// FindSupersededRound, if set, returns this round under the previous roster, or nil.
	FindSupersededRound func() *Round
}

// Rules are the game's part of a deal. The validators must depend only on their
// arguments and the charter, since an error convicts the message's author.
type Rules interface {
	// ValidateAgenda validates the agenda of a Begin.
	ValidateAgenda(Agenda) error
	// ValidateItemCount validates the number of items in a Commit.
	ValidateItemCount(count int) error
	// ValidateItems validates the items that a seat opens in its Seal.
	ValidateItems(seat int, items []Opaque) error

	// DeriveItems returns the items that a seat commits to. It must be a pure
	// function, since it is called again for the Seal, possibly after a restart.
	DeriveItems(seat int, secret game.Secret, beginID game.Hash, privateData []byte) []Opaque

	// DescribePlay returns how far the seats have played a final deal, or the
	// zero Play if none is being played.
	DescribePlay() Play
}

// A Play is the progress of a game after its deal, from which a [Round] derives
// which of the reported seats have returned.
type Play struct {
	Deal *Deal
	// FindLastStep returns the highest play step that a seat has taken, or 0.
	// It disregards [Config.LastPlayStep].
	FindLastStep func(seat int) int
	// ConcludedSeats have taken [Config.LastPlayStep].
	ConcludedSeats game.SeatSet
}
