package main

import (
	"errors"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
)

// BenchmarkBet measures a bet between two real nodes, from the command until the player has
// the result. It interleaves measurements of the lower bound: the bet's signatures and
// verifications, one round trip on a raw stream between the same nodes, and one fsync. x-floor
// is the ratio of the means.
func BenchmarkBet(b *testing.B) {
	sessions, roundTrip, syncFile := startBenchTable(b, "--game dice --players 1 --chips 1000000 --deadline 1m")
	player := sessions[1]
	waitUntilCanBet := func() error {
		for snapshot := range player.WatchState[dice.State](b.Context()) {
			if snapshot.State.CanBet {
				return nil
			}
		}
		return player.Stats().Err
	}
	e, err := newExchange(game.Secret{})
	if err := errors.Join(err, waitUntilCanBet()); err != nil {
		b.Fatal(err)
	}
	placeBet := func() {
		err = player.SubmitCommand(b.Context(), dice.PlaceBet{Wager: "red", Stake: 1})
		if err == nil {
			err = waitUntilCanBet()
		}
	}
	signAndVerify := func() {
		_, err = e.playBet(1)
		for range 2 { // the Bet and the Answer
			_, parseErr := wire.ParseMessage(e.player.Sign(e.table, game.UnsignedMessage{}).Bytes())
			err = errors.Join(err, parseErr)
		}
	}
	var durations [4]time.Duration
	for b.Loop() {
		for i, operation := range []func(){placeBet, signAndVerify, roundTrip, syncFile} {
			startTime := time.Now()
			if operation(); err != nil {
				b.Fatal(err)
			}
			durations[i] += time.Since(startTime)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"bet", "signatures", "trip", "sync"} {
		b.ReportMetric(float64(durations[i].Microseconds())/float64(b.N), "µs/"+name)
	}
	b.ReportMetric(float64(durations[0])/float64(durations[1]+durations[2]+durations[3]), "x-floor")
}
