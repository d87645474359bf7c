// Package receipttest builds seeded rounds of receipts, honest and tampered, for
// the tests of the Go and JavaScript verifiers.
package receipttest

import (
	"cmp"
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gtank/ristretto255"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Guest is the guest whose rounds this package builds. The first seat serves it.
const Guest = "Zoë 1"

// Options describe a round. Equal options give equal rounds.
type Options struct {
	Seed            uint64
	Number          uint32    // of the round
	SeriesID        game.Hash // zero for a default
	Format          ticket.Format
	Method          dealing.CutMethod
	SeatCount       int
	GuestCount      int // of all seats, at least 1; each has a phone if Method is by phones
	TicketsPerGuest int
}

// NewOptions returns the options of a small round. Any 18 consecutive seeds give
// every combination of the three styles, both methods and 1 to 3 seats.
func NewOptions(seed uint64) Options {
	rng := rand.New(rand.NewPCG(seed, 0))
	formats := []ticket.Format{{Style: ticket.Classic, Deck: ticket.MinDeck + rng.IntN(50)}, ticket.Ball75.Format(), ticket.Ball90.Format()}
	return Options{
		Seed: seed, Number: 1 + rng.Uint32N(300), Format: formats[seed%3],
		Method:    []dealing.CutMethod{dealing.CutByPhones, dealing.CutByDice}[seed/3%2],
		SeatCount: 1 + int(seed/6%3), GuestCount: 2 + rng.IntN(6), TicketsPerGuest: 1 + rng.IntN(6),
	}
}

// NewLargeOptions returns the options of a 90-ball round with 250 phones and 1,500 tickets.
func NewLargeOptions(seed uint64) Options {
	return Options{Seed: seed, Number: 1, Format: ticket.Ball90.Format(), Method: dealing.CutByPhones, SeatCount: 2, GuestCount: 250, TicketsPerGuest: 6}
}

// BuildRound returns an honest round, which [Guest] cut and saw in full.
func BuildRound(options Options) *receipt.Round { return build(options, Tampering{}).Round }

// BuildReceipt returns the receipt of [Guest] that holds rounds.
func BuildReceipt(rounds ...*receipt.Round) *receipt.Receipt {
	r := &receipt.Receipt{Version: receipt.Version, TableName: "friday", Guest: Guest}
	for _, round := range rounds {
		r.Rounds = append(r.Rounds, *round)
	}
	return r
}

// A builder is a round under construction.
type builder struct {
	*receipt.Round
	Options
	source       *rand.ChaCha8
	rng          *rand.Rand
	statement    *bingo.DrawStatement // of Record
	cardNumbers  []int                // by deck index
	guestTickets []ticket.Ticket
	signingKey   ed25519.PrivateKey
}

func build(options Options, tampering Tampering) *builder {
	b := &builder{Options: options, source: rand.NewChaCha8(wire.HashWithDomain("test/seed", binary.BigEndian.AppendUint64(nil, options.Seed)))}
	b.rng = rand.New(b.source)
	for _, step := range []func(*builder){
		(*builder).deal, tampering.editDeal, (*builder).commit, tampering.editCommitted, (*builder).play,
		tampering.editRecord, (*builder).attest, tampering.editRound,
	} {
		if step != nil {
			step(b)
		}
	}
	return b
}

func (b *builder) newHash() (hash game.Hash) {
	must.Get(b.source.Read(hash[:]))
	return hash
}

func (b *builder) newScalar() *ristretto255.Scalar {
	low, high := b.newHash(), b.newHash()
	return must.Get(ristretto255.NewScalar().SetUniformBytes(append(low[:], high[:]...)))
}

// deal chooses the seats, tickets, nonces, prizes and deck.
func (b *builder) deal() {
	record := &bingo.DrawRecord{Statement: bingo.DrawStatement{
		SeriesID: cmp.Or(b.Options.SeriesID, wire.HashWithDomain("test/series")), Round: b.Options.Number, Ballot: b.rng.Uint32N(30), Format: b.Format, Method: b.Method,
		BeginID: b.newHash(), DeckID: b.newHash(), Prizes: b.choosePrizes(),
	}}
	b.statement = &record.Statement
	b.Round = &receipt.Round{SeriesID: b.statement.SeriesID, Number: b.statement.Round, Record: record}
	b.signingKey = game.Secret{}.SigningKey()
	for seat := range b.SeatCount {
		b.statement.Dealers = append(b.statement.Dealers, bingo.Dealer{ID: game.Hash(game.Secret{byte(seat)}.ID()), Nick: fmt.Sprint("seat ", seat+1)})
		record.Openings = append(record.Openings, bingo.Opening{Cut: b.newHash()})
		if seat > 0 { // the host holds no ticket of its own
			record.Openings[seat].Tickets = []bingo.OwnedTicket{{Numbers: b.Format.Generate(b.newHash(), 1)[0]}}
		}
	}
	for index := range b.GuestCount {
		b.addGuest(index)
	}
	for _, index := range b.rng.Perm(b.Format.Deck) {
		b.cardNumbers = append(b.cardNumbers, index+1)
	}
	if b.Method == dealing.CutByDice {
		for range dealing.MinCutDigits + b.rng.IntN(20) {
			record.Digits += fmt.Sprint(b.rng.IntN(10))
		}
	}
}

func (b *builder) choosePrizes() []bingo.Prize {
	prizes := bingo.DefaultPrizes(b.Format.Style)
	switch patterns := b.Format.Style.Patterns(); b.Format.Style {
	case ticket.Ball75:
		custom := ticket.Pattern{Name: "our own", Masks: []ticket.Mask{1 | ticket.Mask(b.rng.Uint32N(1<<25))}}
		prizes = append(prizes, bingo.Prize{Pattern: patterns[b.rng.IntN(len(patterns))]}, bingo.Prize{Pattern: custom})
	case ticket.Ball90:
		prizes = slices.Insert(prizes, 0, bingo.Prize{Pattern: ticket.Pattern{Name: "in a row", NumbersInRow: 1 + b.rng.IntN(5)}})
	case ticket.Classic:
	}
	prizes[0].Award = "a <ham> & 5 € 🎉"
	prizes[len(prizes)-1].Jackpot, prizes[len(prizes)-1].JackpotCalls = "500 pounds", b.Format.Deck/2
	return prizes
}

func (b *builder) addGuest(index int) {
	guest, seat := fmt.Sprint("Zoë ", index+1), index%b.SeatCount
	dealer, opening := &b.statement.Dealers[seat], &b.Record.Openings[seat]
	tickets := b.Format.Generate(b.newHash(), b.TicketsPerGuest)
	for _, numbers := range tickets {
		owned := bingo.OwnedTicket{Guest: guest, Numbers: slices.Clone(numbers)}
		if index == 3 {
			owned.HomeSeat = "an absent seat"
		}
		opening.Tickets = append(opening.Tickets, owned)
	}
	if guest == Guest {
		b.guestTickets = tickets
	}
	if b.Method == dealing.CutByPhones {
		nonce := b.newHash()
		opening.Nonces = append(opening.Nonces, nonce)
		dealer.Phones = append(dealer.Phones, dealing.Phone{Guest: guest, Commitment: bingo.HashNonce(nonce)})
	}
}

// commit completes the statement.
func (b *builder) commit() {
	for seat, opening := range b.Record.Openings {
		dealer := &b.statement.Dealers[seat]
		dealer.TicketCount, dealer.Commitment = len(opening.Tickets), opening.ComputeCommitment(b.statement.BeginID, dealer.ID)
	}
	secretKey := b.newScalar()
	publicKey := ristretto255.NewIdentityElement().ScalarBaseMult(secretKey)
	b.Record.SecretKey, b.statement.DeckKey = new(game.Hash(secretKey.Bytes())), game.Hash(publicKey.Bytes())
	for _, number := range b.cardNumbers {
		var encoded [32]byte
		binary.LittleEndian.PutUint32(encoded[:], uint32(number))
		message, mask := must.Get(ristretto255.NewScalar().SetCanonicalBytes(encoded[:])), b.newScalar()
		u := ristretto255.NewIdentityElement().ScalarBaseMult(mask)
		v := ristretto255.NewIdentityElement().VarTimeDoubleScalarBaseMult(mask, publicKey, message)
		b.statement.EncryptedCards = slices.Concat(b.statement.EncryptedCards, u.Bytes(), v.Bytes())
	}
}

// play calls the balls, and writes what the phone saw.
func (b *builder) play() {
	var balls []int
	for _, deckIndex := range b.Record.ComputeDrawOrder() {
		balls = append(balls, min(b.cardNumbers[deckIndex], b.Format.Deck))
	}
	wins, ballCount := receipt.ComputeWins(b.statement.Prizes, receipt.ListTickets(b.Record), balls)
	b.Record.Balls, b.Record.Wins = balls[:ballCount], wins

	digest := b.statement.ComputeDigest()
	b.Seen = receipt.Seen{
		Code: bingo.FormatDrawCode(digest), Digits: b.Record.Digits, Prizes: slices.Clone(b.statement.Prizes),
		Tickets: slices.Clone(b.guestTickets), Balls: slices.Clone(b.Record.Balls),
	}
	for prizeIndex, win := range wins {
		b.Seen.Wins = append(b.Seen.Wins, receipt.SeenWin{PrizeIndex: prizeIndex, Win: win})
	}
	b.Reveals = []receipt.Reveal{{Digest: digest}}
	if b.Method == dealing.CutByPhones {
		b.Reveals[0].Nonce = new(b.Record.Openings[0].Nonces[0])
	}
}

func (b *builder) attest() {
	b.Attestation = receipt.Attest(b.signingKey, receipt.HashRecord(b.Record), Guest, b.guestTickets)
}
