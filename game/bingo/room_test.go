package bingo_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

const (
	phonesPerSeat = 2
	rolledDigits  = "31415926"
	// roomPollInterval is how soon the room notices a request that no message of its seat announces.
	roomPollInterval = 200 * time.Millisecond
)

// A room is the phones and the dice of a simulated table. It checks what G7 needs from the seats.
type room struct {
	table *testTable
	// isSilent reports whether a guest's phone withholds its nonce for a deck.
	isSilent  func(guest string, statement *bingo.DrawStatement) bool
	hasNoDice bool

	digestsByNonce map[game.Hash]game.Hash
	deckIDsByRound map[game.Slot][]game.Hash // by seat and round, those that it has asked about
	isPolling      map[*sim.Node]bool
}

func newRoom(tb *testTable) *room {
	return &room{
		table: tb, isSilent: func(string, *bingo.DrawStatement) bool { return false },
		digestsByNonce: map[game.Hash]game.Hash{}, isPolling: map[*sim.Node]bool{}, deckIDsByRound: map[game.Slot][]game.Hash{},
	}
}

// silenceAtRandom makes each phone withhold its nonce for a deck with a probability.
func (r *room) silenceAtRandom(probability float64) {
	r.isSilent = func(guest string, statement *bingo.DrawStatement) bool {
		return rand.New(rand.NewChaCha8(deriveNonce(guest, statement.DeckID))).Float64() < probability
	}
}

func formatGuest(nick string, index int) string { return fmt.Sprintf("%s's guest %d", nick, index+1) }

func deriveNonce(guest string, beginID game.Hash) game.Hash {
	return wire.HashWithDomain("test nonce", []byte(guest), beginID[:])
}

// answerRequests must be called before each step of n.
func (r *room) answerRequests(n *sim.Node) {
	if n.Machine.SubmitCommand(bingo.SetAudience{IsPresent: true}) != nil {
		return // a watcher
	}
	state := n.Machine.BuildSnapshot().State.(*bingo.State)
	switch request := state.PhoneRequest; {
	case request == nil:
	case request.Statement == nil:
		r.commit(n, request.BeginID)
	default:
		r.reveal(n, request.Statement)
	}
	if role, _ := n.Machine.Role(); role == game.RoleCaller && state.CurrentRound.Cut.UncutDeck != nil && !r.hasNoDice {
		r.submit(n, bingo.CutDeck{Digits: rolledDigits, Code: state.CurrentRound.Cut.Code})
	}
	if state.CurrentRound.Phase == bingo.PhaseDealing && !n.Machine.IsDone() && !r.isPolling[n] {
		r.isPolling[n] = true
		r.table.ScheduleAfter(roomPollInterval, func() { r.isPolling[n] = false; n.Step() })
	}
}

func (r *room) submit(n *sim.Node, command game.Command) {
	if err := n.Machine.SubmitCommand(command); err != nil {
		r.table.Failf("%s rejects %+v: %v", n.Nick, command, err)
	}
}

func (r *room) commit(n *sim.Node, beginID game.Hash) {
	command := bingo.SetPhones{BeginID: beginID, IsComplete: true}
	for index := range phonesPerSeat {
		guest := formatGuest(n.Nick, index)
		command.Phones = append(command.Phones, dealing.Phone{Guest: guest, Commitment: bingo.HashNonce(deriveNonce(guest, beginID))})
	}
	r.submit(n, command)
}

func (r *room) reveal(n *sim.Node, statement *bingo.DrawStatement) {
	if slot := (game.Slot{Author: n.Secret.ID(), Round: statement.Round}); n.IsHonest && !slices.Contains(r.deckIDsByRound[slot], statement.DeckID) {
		r.deckIDsByRound[slot] = append(r.deckIDsByRound[slot], statement.DeckID)
		if len(r.deckIDsByRound[slot]) > dealing.MaxPhoneDeals {
			r.table.Failf("G7: %s asks its phones to cut %d decks in round %d", n.Nick, len(r.deckIDsByRound[slot]), statement.Round)
		}
	}
	var command bingo.AddNonces
	for index := range phonesPerSeat {
		guest := formatGuest(n.Nick, index)
		nonce, digest := deriveNonce(guest, statement.BeginID), statement.ComputeDigest()
		if previous, isRevealed := r.digestsByNonce[nonce]; isRevealed && previous != digest && n.IsHonest {
			r.table.Failf("G7: %s asks for the nonce of %s for a second deck", n.Nick, guest)
		} else if !r.isSilent(guest, statement) {
			r.digestsByNonce[nonce], command.Nonces = digest, append(command.Nonces, nonce)
		}
	}
	r.submit(n, command)
}

// checkRecord checks a finished round as a phone does: the published key must give
// the balls, in an order for which every nonce was revealed.
func (r *room) checkRecord(t *game.Table, round int) error {
	record, err := bingo.QueryDrawRecord(round)(t)
	if err != nil {
		return err
	}
	result := receipt.CheckRound(&receipt.Round{
		SeriesID: t.ID(), Number: uint32(round), Record: record,
		Attestation: receipt.Attest(game.Secret{}.SigningKey(), receipt.HashRecord(record), "guest", nil),
		Seen:        receipt.Seen{Balls: t.BuildReport(round).(*bingo.Verdict).Balls, Digits: t.BuildReport(round).(*bingo.Verdict).Cut.Digits},
	})
	if result.Status != receipt.Verified {
		return fmt.Errorf("G7: the record of round %d is %s: %+v", round, result.Status, result.Findings)
	}
	return nil
}
