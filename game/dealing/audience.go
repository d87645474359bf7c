package dealing

import (
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// With an audience cut, the order of the draw also depends on randomness from
// people who have no seat. That is revealed only once the deck, the items and
// the agenda are fixed, so not even all the seats together can bias the draw.

// A CutMethod is how the audience adds its randomness.
type CutMethod string

// The cut methods.
const (
	NoCut CutMethod = ""
	// CutByPhones has each seat's Commit list commitments to its guests' nonces, which its Seal opens.
	CutByPhones CutMethod = "phones"
	// CutByDice has the caller sign the digits of a roll, between the last Shuffle and the Seals.
	CutByDice CutMethod = "dice"
)

// Protocol limits: every node must use the same values.
const (
	MaxPhones = 1000 // in one Commit
	// MaxPhoneDeals is how many decks of one round phones may be asked to cut. Any further one needs dice.
	MaxPhoneDeals = 2

	MinCutDigits = 8
	MaxCutDigits = 64

	// CommitWindow is how long a seat collects commitments, and RevealTimeout how
	// long it then waits for their nonces. The latter allows four TCP retransmissions.
	CommitWindow  = 500 * time.Millisecond
	RevealTimeout = 5 * time.Second
)

// A Phone is a guest's commitment to a nonce.
type Phone struct {
	_          struct{}  `cbor:",toarray"`
	Guest      string    `json:"guest"`
	Commitment game.Hash `json:"commitment"`
}

// HashNonce returns the commitment to a nonce. domainPrefix is [Config.DomainPrefix].
func HashNonce(domainPrefix string, nonce game.Hash) game.Hash {
	return wire.HashWithDomain(domainPrefix+"nonce", nonce[:])
}

// checkPhones validates the phones of a Commit in a ballot with the given method.
func (r *Round) checkPhones(phones []Phone, method CutMethod) error {
	limit := 0
	if method == CutByPhones {
		limit = MaxPhones
	}
	if len(phones) > limit {
		return fmt.Errorf("the Commit lists %d phones, and the limit in this ballot is %d", len(phones), limit)
	}
	for index, phone := range phones {
		if err := r.table.Protocol().CheckName(phone.Guest); err != nil {
			return fmt.Errorf("invalid guest name of phone %d: %w", index+1, err)
		}
	}
	return nil
}

// checkNonces returns an error unless nonces open the commitments of phones. None may
// be omitted, or a seat with k invented guests could choose among 2^k draws.
func (r *Round) checkNonces(nonces []game.Hash, phones []Phone) error {
	if len(nonces) != len(phones) {
		return fmt.Errorf("the Seal opens %d nonces, and the Commit lists %d phones", len(nonces), len(phones))
	}
	for index, nonce := range nonces {
		if HashNonce(r.config.DomainPrefix, nonce) != phones[index].Commitment {
			return fmt.Errorf("nonce %d does not match the commitment %.16s", index+1, phones[index].Commitment)
		}
	}
	return nil
}

// countPhones returns the number of phones that a deck's Commits list.
func (s *shuffle) countPhones() (count int) {
	for _, c := range s.commits {
		count += len(c.phones)
	}
	return count
}

// countPhoneDeals returns how many ballots of this round before endBallot, and
// under superseded rosters, gave phones a deck to cut.
func (r *Round) countPhoneDeals(endBallot uint32) (count int) {
	if superseded := r.findSupersededRound(); superseded != nil {
		count = superseded.countPhoneDeals(noBallot)
	}
	var previous *begin
	for _, d := range r.deals {
		if d.begin.Number < endBallot && d.begin != previous && d.countPhones() > 0 {
			previous = d.begin
			count++
		}
	}
	return count
}

// needsDice reports whether the deal of a ballot may no longer be cut by phones.
func (r *Round) needsDice(ballot uint32) bool {
	return r.config.CutMethod == CutByPhones && r.countPhoneDeals(ballot) >= MaxPhoneDeals
}

// A Statement is all that is fixed once a deck has its last Shuffle, and so before any cut is opened.
type Statement struct {
	Ballot          *Ballot
	BeginID, DeckID game.Hash // DeckID is that of the last Shuffle
	DeckKey         game.Hash
	EncryptedCards  []byte
	Dealers         []Dealer // in turn order
}

// A Dealer is one seat's commitments in a [Statement].
type Dealer struct {
	Seat       int
	ItemCount  int
	Commitment game.Hash // to its [Decommitment]
	Phones     []Phone
}

// BuildStatement returns the statement of the deck whose last Shuffle has deckID.
func (r *Round) BuildStatement(deckID game.Hash) Statement {
	s := r.shuffles[deckID]
	statement := Statement{Ballot: &s.begin.Ballot, BeginID: s.begin.id, DeckID: deckID, DeckKey: s.key.Bytes(), EncryptedCards: s.deck.Bytes()}
	for _, c := range s.commits {
		statement.Dealers = append(statement.Dealers, Dealer{c.seat, c.itemCount, c.commitment, c.phones})
	}
	return statement
}
