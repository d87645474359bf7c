// Package receipt signs, parses and checks a guest's receipt: the draw record of
// each round, the serving seat's signature of it, and what the phone showed.
// docs/receipts.md is the specification.
package receipt

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// Version is the version of the format that this package reads.
const Version = 1

// A Receipt is the file that a guest's phone saves.
type Receipt struct {
	Version   int     `json:"tombola_receipt"`
	TableName string  `json:"table"`
	Guest     string  `json:"guest"`
	Rounds    []Round `json:"rounds"`
}

// A Round is one round of a receipt. The serving seat writes Record and
// Attestation. The phone writes the other fields, which no signature covers.
type Round struct {
	SeriesID    game.Hash         `json:"series"`
	Number      uint32            `json:"round"`
	Record      *bingo.DrawRecord `json:"record"` // nil if the phone got none
	Attestation *Attestation      `json:"attestation,omitempty"`
	Seen        Seen              `json:"seen"`
	Reveals     []Reveal          `json:"reveals,omitempty"`
	Refusals    []Refusal         `json:"refusals,omitempty"`

	decodeErr error // of the first field that [Parse] could not decode
}

// Seen is what a phone showed during a round. A field is empty if it showed nothing.
type Seen struct {
	Code    string          `json:"code,omitempty"`
	Digits  string          `json:"digits,omitempty"`
	Prizes  []bingo.Prize   `json:"prizes,omitempty"`
	Tickets []ticket.Ticket `json:"tickets,omitempty"`
	Balls   []int           `json:"balls,omitempty"` // possibly a prefix
	Wins    []SeenWin       `json:"wins,omitempty"`
}

// A SeenWin is a win that a phone showed.
type SeenWin struct {
	PrizeIndex int `json:"prize"`
	bingo.Win
}

// A Reveal is a statement that a phone stored before the cut.
type Reveal struct {
	Digest game.Hash  `json:"digest"`
	Nonce  *game.Hash `json:"nonce,omitempty"` // nil if dice cut the deck
}

// A Refusal is a request for a nonce that a phone refused.
type Refusal struct {
	Digest game.Hash   `json:"digest"`
	Reason FindingKind `json:"reason"` // [NonceAskedTwice] or [TooManyRedeals]
}
