package bingo

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A DrawStatement is all that is fixed before the audience cuts a deck, in plain
// fields that a phone can hash. docs/receipts.md specifies it.
type DrawStatement struct {
	SeriesID       game.Hash         `json:"series"` // the table's
	Round          uint32            `json:"round"`
	Ballot         uint32            `json:"ballot"`
	Format         ticket.Format     `json:"format"`
	Method         dealing.CutMethod `json:"method"`
	BeginID        game.Hash         `json:"begin"`
	DeckID         game.Hash         `json:"deal"` // of the last Shuffle
	DeckKey        game.Hash         `json:"key"`
	EncryptedCards []byte            `json:"cards"`
	Prizes         []Prize           `json:"prizes"`
	Dealers        []Dealer          `json:"seats"`
}

// A Dealer is one seat's commitments in a [DrawStatement].
type Dealer struct {
	_           struct{}        `cbor:",toarray"`
	ID          game.Hash       `json:"id"` // a [game.SeatID]
	Nick        string          `json:"nick"`
	TicketCount int             `json:"tickets"`
	Commitment  game.Hash       `json:"commitment"` // to its tickets and cut
	Phones      []dealing.Phone `json:"phones"`
}

// ComputeDigest returns the draw digest.
func (s *DrawStatement) ComputeDigest() game.Hash {
	return wire.HashWithDomain(DomainPrefix+"draw",
		s.SeriesID[:], encodeUint32(s.Round), encodeUint32(s.Ballot), wire.Encode(s.Format), []byte(s.Method),
		s.BeginID[:], s.DeckID[:], s.DeckKey[:], s.EncryptedCards, wire.Encode(s.Prizes), wire.Encode(s.Dealers))
}

// CountPhones returns the number of phones that cut the deck.
func (s *DrawStatement) CountPhones() (count int) {
	for _, dealer := range s.Dealers {
		count += len(dealer.Phones)
	}
	return count
}

func encodeUint32(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }

// FormatDrawCode returns the first 128 bits of a draw digest, which people compare.
func FormatDrawCode(digest game.Hash) string {
	var groups []string
	for group := range slices.Chunk(digest[:16], 2) {
		groups = append(groups, hex.EncodeToString(group))
	}
	return strings.Join(groups, "-")
}

// HashNonce returns a phone's commitment to a nonce.
func HashNonce(nonce game.Hash) game.Hash { return dealing.HashNonce(DomainPrefix, nonce) }

// A cachedStatement is immutable, so snapshots share it.
type cachedStatement struct {
	DrawStatement
	code string
}

// getOrBuildStatement returns the statement of the deck whose last Shuffle has deckID.
func (r *round) getOrBuildStatement(deckID game.Hash) *cachedStatement {
	if cached := r.statementsByDeckID[deckID]; cached != nil {
		return cached
	}
	source := r.dealing.BuildStatement(deckID)
	s := DrawStatement{
		SeriesID: r.table.ID(), Round: r.number, Ballot: source.Ballot.Number, Format: r.settings.Format, Method: source.Ballot.CutMethod,
		BeginID: source.BeginID, DeckID: deckID, DeckKey: source.DeckKey, EncryptedCards: source.EncryptedCards, Prizes: decodePrizes(source.Ballot),
	}
	for _, dealer := range source.Dealers {
		seat := r.table.Seats()[dealer.Seat]
		s.Dealers = append(s.Dealers, Dealer{ID: game.Hash(seat.ID), Nick: seat.Nick, TicketCount: dealer.ItemCount, Commitment: dealer.Commitment, Phones: dealer.Phones})
	}
	r.statementsByDeckID[deckID] = &cachedStatement{s, FormatDrawCode(s.ComputeDigest())}
	return r.statementsByDeckID[deckID]
}
