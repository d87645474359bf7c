package dealing

import (
	"math"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Commit is a seat's contribution to the deck key, and its commitment to a [Decommitment].
type Commit struct {
	Dealing     KeyDealing `cbor:"1,keyasint"`
	Commitment  game.Hash  `cbor:"2,keyasint"`
	ItemCount   int        `cbor:"3,keyasint"`           // public before the deal
	PrivateData []byte     `cbor:"4,keyasint,omitempty"` // from which its author derives the items again
	Phones      []Phone    `cbor:"5,keyasint,omitempty"`
}

// A KeyDealing is the wire format of a [deck.Dealing].
type KeyDealing struct {
	Commitments []byte     `cbor:"1,keyasint"`
	Ephemeral   [32]byte   `cbor:"2,keyasint"`
	Proof       []byte     `cbor:"3,keyasint"`
	Shares      [][32]byte `cbor:"4,keyasint"`
}

// A commit is a valid Commit.
type commit struct {
	id          game.Hash
	begin       *begin
	seat        int
	dealing     *deck.CheckedDealing
	commitment  game.Hash
	itemCount   int
	privateData []byte
	phones      []Phone
}

// decryptShare returns the key share that c holds for seat.
func (c *commit) decryptShare(seat int, key *deck.SecretKey) (*deck.KeyShare, error) {
	return c.dealing.Receive(key, c.begin.holders.Rank(seat))
}

// BuildCommit returns the seat's Commit for a Begin. privateData is passed to [Rules.DeriveItems].
func (builder Builder) BuildCommit(beginID game.Hash, privateData []byte, phones ...Phone) (game.UnsignedMessage, error) {
	r, seat := builder.round, builder.seat
	b := r.begins[beginID]
	dealing, err := deck.Deal(builder.secret.DeriveKey("dealing", b.id), r.DeriveBinding("dealing", b.id, seat), b.shareKeys)
	opening := builder.deriveDecommitment(b, privateData)
	body := Commit{KeyDealing(dealing), opening.Hash(r.config.DomainPrefix, b.id, r.table.Seats()[seat].ID), len(opening.Items), privateData, phones}
	refs := append([]game.Hash{b.id}, r.listEarlierSeals(b, seat)...)
	return game.UnsignedMessage{StepID: r.newStepID(KindCommit, b.Number, 0), Refs: refs, Body: wire.Encode(body)}, err
}

// listEarlierSeals returns a seat's last Seals from ballots before b. A Commit
// references them, so no transcript can hold b's deal without the dropped ones.
// Each Seal leads to its author's Commit, and so to the Seals before that.
func (r *Round) listEarlierSeals(b *begin, seat int) []game.Hash {
	ids := r.listSeals(r.table.Seats()[seat].ID, b.Number)
	return ids[max(0, len(ids)-maxSealRefs):]
}

// listSeals returns author's Seals and Drops of this round under superseded rosters, and
// then those from ballots before endBallot.
func (r *Round) listSeals(author game.SeatID, endBallot uint32) (ids []game.Hash) {
	if superseded := r.findSupersededRound(); superseded != nil {
		ids = superseded.listSeals(author, math.MaxUint32)
	}
	seat, isSeated := r.table.SeatOf(author)
	for _, d := range r.deals {
		if !isSeated || d.begin.Number >= endBallot {
			continue
		}
		if dropped := d.findDrop(seat); dropped != nil {
			ids = append(ids, dropped.id)
		} else if d.sealedSeats.Has(seat) {
			ids = append(ids, d.seals[d.begin.Seats.Rank(seat)].id)
		}
	}
	return ids
}

func (r *Round) findSupersededRound() *Round {
	if r.config.FindSupersededRound == nil {
		return nil
	}
	return r.config.FindSupersededRound()
}

func (r *Round) hasSealOrDrop(id game.Hash) bool { return r.seals[id] != nil || r.drops[id] != nil }

// hasSupersededSeal reports whether ref is a Seal of this round by author under a superseded roster.
func (r *Round) hasSupersededSeal(author game.SeatID, ref game.Hash) bool {
	for superseded := r.findSupersededRound(); superseded != nil; superseded = superseded.findSupersededRound() {
		if superseded.hasSealOrDrop(ref) {
			return r.table.LookupMessage(ref).Author == author
		}
	}
	return false
}

// checkEarlierSeals validates the refs of a Commit after its Begin.
func (r *Round) checkEarlierSeals(m *game.Message) error {
	if r.table.isProtocol1() && len(m.Refs) > 1 {
		return newRefsError(m, "one Begin")
	}
	for _, ref := range m.Refs[1:] {
		s := r.table.LookupMessage(ref)
		if (!r.hasSealOrDrop(ref) || s.Author != m.Author || s.Ballot >= m.Ballot) && !r.hasSupersededSeal(m.Author, ref) {
			return newRefsError(m, "a Begin, then the author's Seals from earlier ballots")
		}
	}
	return nil
}

func (r *Round) validateCommit(m *game.Message, seat int) (applyFunc, error) {
	b := lookupFirstRef(m.Refs, r.begins)
	if b == nil || b.IsEnd {
		return nil, newRefsError(m, "the Begin of a deal first")
	}
	if err := m.CheckStep(r.newStepID(KindCommit, b.Number, 0)); err != nil {
		return nil, err
	}
	if err := b.checkIncluded(seat); err != nil {
		return nil, err
	}
	if err := r.checkEarlierSeals(m); err != nil {
		return nil, err
	}
	body, err := wire.Decode[Commit](m.Body)
	if err != nil {
		return nil, err
	}
	if err := r.config.Rules.ValidateItemCount(body.ItemCount); err != nil {
		return nil, err
	}
	if err := r.checkPhones(body.Phones, b.CutMethod); err != nil {
		return nil, err
	}
	dealing, err := deck.CheckDealing(r.DeriveBinding("dealing", b.id, seat), b.shareKeys, deck.Dealing(body.Dealing))
	if err != nil {
		return nil, err
	}
	return func(*Effects) {
		c := &commit{m.ID, b, seat, dealing, body.Commitment, body.ItemCount, body.PrivateData, body.Phones}
		r.commits[m.ID] = c
		if !b.committedSeats.Has(seat) {
			b.commits[b.Seats.Rank(seat)] = c
			b.committedSeats |= game.NewSeatSet(seat)
		}
	}, nil
}

// CountCommittedItems returns, by seat, the item count of each Commit of the
// deal that is being played, or else of the current ballot.
func (r *Round) CountCommittedItems() map[int]int {
	var commits []*commit
	if d := r.config.Rules.DescribePlay().Deal; d != nil {
		commits = d.commits
	} else if b := r.currentBegin(); b != nil {
		commits = b.commits
	}
	counts := map[int]int{}
	for _, c := range commits {
		if c != nil {
			counts[c.seat] = c.itemCount
		}
	}
	return counts
}
