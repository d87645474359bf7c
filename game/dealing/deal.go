package dealing

import (
	"cmp"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Deal is an encrypted deck that each seat of a ballot has shuffled.
type Deal struct {
	*shuffle
	deckID       game.Hash
	cutDigits    string
	domainPrefix string
	seals        []*seal // in turn order
	sealedSeats  game.SeatSet
	drops        []*drop // by seat
}

// ID returns the ID of the Cut, or else of the last Shuffle. It fixes the whole deal.
func (d *Deal) ID() game.Hash { return d.id }

// DeckID returns the ID of the last Shuffle.
func (d *Deal) DeckID() game.Hash { return d.deckID }

// CutDigits returns the digits of the Cut, or "" if dice did not cut the deal.
func (d *Deal) CutDigits() string { return d.cutDigits }

// Ballot returns the ballot in which the deal was made.
func (d *Deal) Ballot() *Ballot { return &d.begin.Ballot }

// Key returns the joint key under which the deck is encrypted.
func (d *Deal) Key() *deck.Key { return d.key }

// Deck returns the encrypted deck.
func (d *Deal) Deck() *deck.Deck { return d.deck }

// Holders returns the seats that hold a share of the key. A holder's index in
// package deck is its rank in this set.
func (d *Deal) Holders() game.SeatSet { return d.begin.holders }

// CheckHolder returns an error unless seat is one of [Deal.Holders].
func (d *Deal) CheckHolder(seat int) error { return d.begin.checkHolder(seat) }

// CountItems returns the number of items that the seats have committed to.
func (d *Deal) CountItems() (count int) {
	for _, c := range d.commits {
		count += c.itemCount
	}
	return count
}

// Seal returns what a seat of the ballot opened. The deal must be final.
func (d *Deal) Seal(seat int) Seal { return d.seals[d.begin.Seats.Rank(seat)].Seal }

// ComputeDrawOrder returns the deck indexes in the order in which a game must
// draw them if it has no audience cut. The deal must be final.
func (d *Deal) ComputeDrawOrder() []int {
	cuts := make([][32]byte, len(d.seals))
	for i, s := range d.seals {
		cuts[i] = s.Cut
	}
	return DeriveDrawOrder(d.domainPrefix, d.id, cuts, d.deck.Len())
}

// DeriveDrawOrder returns the draw order for a deal's cuts, given in turn order.
// The cuts were secret during the shuffles, so even a party that can read the
// deck cannot bias the draw.
func DeriveDrawOrder(domainPrefix string, dealID game.Hash, cuts [][32]byte, deckSize int) []int {
	parts := [][]byte{dealID[:]}
	for _, cut := range cuts {
		parts = append(parts, cut[:])
	}
	return deck.Order(wire.HashWithDomain(domainPrefix+"order", parts...), deckSize)
}

// DecryptKeyShare returns a holder's share of the key. It returns an error if
// some Commit dealt that seat an invalid share.
func (d *Deal) DecryptKeyShare(seat int, secret game.Secret) (*deck.KeyShare, error) {
	key := secret.ShareKey()
	shares := make([]*deck.KeyShare, len(d.commits))
	for i, c := range d.commits {
		share, err := c.decryptShare(seat, key)
		if err != nil {
			return nil, err
		}
		shares[i] = share
	}
	return deck.SumShares(shares), nil
}

func (d *Deal) compare(other *Deal) int {
	return cmp.Or(d.begin.compare(other.begin), d.id.Compare(other.id))
}

// LookupDeal returns the deal that m references first. It returns an error if
// that ref is not a deal, or if m is in another ballot.
func (r *Round) LookupDeal(m *game.Message) (*Deal, error) {
	s := lookupFirstRef(m.Refs, r.shuffles)
	if s == nil || s.deal == nil || s.begin.Number != m.Ballot {
		return nil, newRefsError(m, "the last Shuffle of a deal in the same ballot")
	}
	return s.deal, nil
}

// LookupSingleDeal is [Round.LookupDeal] for a message that may have no other ref.
func (r *Round) LookupSingleDeal(m *game.Message) (*Deal, error) {
	if len(m.Refs) > 1 {
		return nil, newRefsError(m, "one deal")
	}
	return r.LookupDeal(m)
}
