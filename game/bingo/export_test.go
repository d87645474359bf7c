package bingo

import (
	"math"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// What a cheating seat in a test can do with the secrets that it holds.

// Protocol constants of package dealing. The tests repeat them, so they also pin them.
const (
	MaxBallots   = 1200
	attemptBits  = 8
	noBallot     = math.MaxUint32
	maxLateIndex = wire.MaxSeats
)

// beginBody is the wire format of a bingo Begin.
type beginBody struct {
	Seats     game.SeatSet `cbor:"1,keyasint"`
	Prizes    []Prize      `cbor:"2,keyasint"`
	End       bool         `cbor:"3,keyasint,omitempty"`
	CloseID   game.Hash    `cbor:"4,keyasint,omitzero"`
	NeedsDice bool         `cbor:"5,keyasint,omitempty"`
}

func decodeBeginBody(body []byte) beginBody {
	b, _ := wire.Decode[beginBody](body)
	return b
}

// RemoveDice returns a Begin's body for a deal that phones cut.
func RemoveDice(body []byte) []byte {
	b := decodeBeginBody(body)
	b.NeedsDice = false
	return wire.Encode(b)
}

func lookupRound(t *game.Table, number int) *round { return t.Rules().(*Game).lookupRound(number) }

// lookupDeal returns the deal whose last Shuffle has dealID.
func lookupDeal(t *game.Table, dealID game.Hash) *dealing.Deal {
	shuffle := t.LookupMessage(dealID)
	reference := &game.Message{StepID: shuffle.StepID, Refs: []game.Hash{dealID}}
	return must.Get(lookupRound(t, int(shuffle.Round)).dealing.LookupDeal(reference))
}

// NewBuilder returns the builder of a seat's dealing messages in round 1.
func NewBuilder(t *game.Table, seat int, secret game.Secret) dealing.Builder {
	return lookupRound(t, 1).dealing.NewBuilder(seat, secret)
}

// ReplaceSeats returns a Begin's body with other seats.
func ReplaceSeats(body []byte, seats game.SeatSet) []byte {
	b := decodeBeginBody(body)
	b.Seats = seats
	return wire.Encode(b)
}

// EncodeEnd returns the body of a Begin that proposes the end of the table.
func EncodeEnd(seats game.SeatSet) []byte { return wire.Encode(beginBody{Seats: seats, End: true}) }

// DecodeBegin returns the seats and the prizes of a Begin, and whether it
// proposes the end of the table.
func DecodeBegin(m *game.Message) (seats game.SeatSet, prizes []Prize, isEnd bool) {
	b := decodeBeginBody(m.Body)
	return b.Seats, b.Prizes, b.End
}

// BuildBegin returns the caller's next Begin in round 1, whose first prize has the given award.
func BuildBegin(t *game.Table, award string) game.UnsignedMessage {
	prizes := DefaultPrizes(t.Rules().(*Game).settings.Format.Style)
	prizes[0].Award = award
	return NewBuilder(t, t.Caller(), game.Secret{}).BuildBegin(newAgenda(prizes, false))
}

// DecryptDeck returns the cards of a deal by deck index, using the secrets of some seats.
func DecryptDeck(t *game.Table, dealID game.Hash, secrets map[int]game.Secret) ([]int, error) {
	d := lookupDeal(t, dealID)
	var partials []*deck.Partial
	for seat, secret := range secrets {
		if key, err := d.DecryptKeyShare(seat, secret); err == nil {
			_, partial := key.Decrypt(deck.Binding{}, d.Deck(), deck.Range{Count: d.Deck().Len()})
			partials = append(partials, partial)
		}
	}
	cards := make([]int, d.Deck().Len())
	for deckIndex := range cards {
		card, err := d.Key().Open(d.Deck(), deckIndex, partials)
		if err != nil {
			return nil, err
		}
		cards[deckIndex] = card
	}
	return cards, nil
}

// DeriveDrawOrder returns the order in which a deal with these cuts is drawn.
func DeriveDrawOrder(dealID game.Hash, deckSize int, cuts ...[32]byte) []int {
	return dealing.DeriveDrawOrder(DomainPrefix, dealID, cuts, deckSize)
}
