package bingo

import (
	"errors"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A DrawRecord is a statement and what followed from it: all that a phone needs
// to check a round without any proof. docs/receipts.md specifies it.
type DrawRecord struct {
	Statement DrawStatement `json:"draw"`
	Digits    string        `json:"digits,omitempty"`
	Openings  []Opening     `json:"openings"`         // one for each dealer
	SecretKey *game.Hash    `json:"secret,omitempty"` // nil until it is published
	Balls     []int         `json:"balls"`
	Wins      []Win         `json:"wins"` // one for each prize
}

// An Opening is the content of a dealer's Seal.
type Opening struct {
	Cut     game.Hash     `json:"cut"`
	Tickets []OwnedTicket `json:"tickets"`
	Nonces  []game.Hash   `json:"nonces"`
}

// ComputeCommitment returns the [Dealer.Commitment] that o opens.
func (o *Opening) ComputeCommitment(beginID, dealerID game.Hash) game.Hash {
	decommitment := dealing.Decommitment{Cut: o.Cut}
	for _, owned := range o.Tickets {
		decommitment.Items = append(decommitment.Items, wire.Encode(owned))
	}
	return decommitment.Hash(DomainPrefix, beginID, game.SeatID(dealerID))
}

// ConcatNonces returns the nonces as one part of a hash.
func (o *Opening) ConcatNonces() (concatenated []byte) {
	for _, nonce := range o.Nonces {
		concatenated = append(concatenated, nonce[:]...)
	}
	return concatenated
}

// ComputeDrawOrder returns the deck indexes in the order of the draw. It reads the
// statement, the digits, and the openings' cuts and nonces.
func (record *DrawRecord) ComputeDrawOrder() []int {
	digest := record.Statement.ComputeDigest()
	parts := [][]byte{digest[:], []byte(record.Digits)}
	for _, opening := range record.Openings {
		parts = append(parts, opening.Cut[:], opening.ConcatNonces())
	}
	seed := wire.HashWithDomain(DomainPrefix+"seed", parts...)
	order, keys := make([]int, record.Statement.Format.Deck), make([]game.Hash, record.Statement.Format.Deck)
	for index := range order {
		order[index], keys[index] = index, wire.HashWithDomain(DomainPrefix+"position", seed[:], encodeUint32(uint32(index)))
	}
	slices.SortFunc(order, func(a, b int) int { return keys[a].Compare(keys[b]) })
	return order
}

// buildCutRecord returns the part of a final deal's record that fixes the order.
func (r *round) buildCutRecord(deal *dealing.Deal) *DrawRecord {
	record := &DrawRecord{Statement: r.getOrBuildStatement(deal.DeckID()).DrawStatement, Digits: deal.CutDigits()}
	for seat := range deal.Ballot().Seats.All() {
		record.Openings = append(record.Openings, Opening{Cut: deal.Seal(seat).Cut, Nonces: deal.Seal(seat).Nonces})
	}
	return record
}

// computeDrawOrder returns the deck indexes of a final deal's balls.
func (r *round) computeDrawOrder(deal *dealing.Deal) []int {
	if deal.Ballot().CutMethod == dealing.NoCut {
		return deal.ComputeDrawOrder()
	}
	return r.buildCutRecord(deal).ComputeDrawOrder()
}

// ErrNoDrawRecord means that a round has no final deal, or that its table has no audience cut.
var ErrNoDrawRecord = errors.New("the round has no final deal with an audience cut")

// QueryDrawRecord returns the query for a round's record so far, which must not be
// modified. For an evicted round it costs as much as auditing that round.
func QueryDrawRecord(number int) game.Query[*DrawRecord] {
	return func(t *game.Table) (*DrawRecord, error) {
		rules, err := t.LoadRules(number)
		if err != nil {
			return nil, err
		}
		g, isBingo := rules.(*Game)
		if !isBingo || g.settings.CutMethod == dealing.NoCut {
			return nil, ErrNoDrawRecord
		}
		r := g.lookupRound(number)
		d := r.findActiveDraw()
		if d == nil {
			return nil, ErrNoDrawRecord
		}
		record := r.buildCutRecord(d.Deal)
		for turn, seat := range slices.Collect(d.Ballot().Seats.All()) {
			record.Openings[turn].Tickets, _ = decodeTickets(d.Seal(seat).Items) // ValidateItems has accepted them
		}
		record.SecretKey, record.Balls, record.Wins = d.computeSecretKey(), slices.Clone(d.balls), slices.Clone(d.wins)
		if d.isDecided {
			record.Balls = record.Balls[:d.findLastWinningBall()]
		}
		return record, nil
	}
}
