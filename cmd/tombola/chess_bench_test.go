package main

import (
	"crypto/ed25519"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node"
)

// BenchmarkMove measures a move between two real nodes, from the command until the opponent
// can move. It interleaves measurements of the lower bound: one signature and verification,
// one round trip on a raw stream, and one fsync.
func BenchmarkMove(b *testing.B) {
	requireNoError := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	sessions, roundTrip, syncFile := startBenchTable(b, "--game chess --rounds 10000 --deadline 1m")
	public, private, _ := ed25519.GenerateKey(nil)
	rng, durationsByName := rand.New(rand.NewPCG(1, 1)), map[string][]time.Duration{}
	measure := func(name string, do func()) {
		startTime := time.Now()
		do()
		durationsByName[name] = append(durationsByName[name], time.Since(startTime))
	}
	var state chess.State
	waitForState := func(s *node.Session, ready func() bool) {
		for snapshot := range s.WatchState[chess.State](b.Context()) {
			state = snapshot.State
			if ready() {
				return
			}
		}
		b.Fatal(s.Stats().Err)
	}
	submitCommand := func(s *node.Session, c chess.Command) {
		requireNoError(s.SubmitCommand(b.Context(), c))
	}
	for round := 1; b.Loop(); {
		waitForState(sessions[0], func() bool { return state.Round == round && state.InProgress })
		mover, opponent := sessions[0], sessions[1]
		if state.Position.Turn() != state.Colour {
			mover, opponent = opponent, mover
		}
		waitForState(mover, func() bool { return state.CanMove })
		c, ply := chess.ChooseRandomMove(state, rng), state.Position.Ply()
		if after, err := state.Position.Play(c.Move); err != nil || after.Ending() != "" || ply == 80 {
			submitCommand(mover, state.NewCommand(chess.Resign, ""))
			round++
			continue
		}
		measure("move", func() { submitCommand(mover, c); waitForState(opponent, func() bool { return state.CanMove }) })
		measure("signatures", func() { ed25519.Verify(public, public, ed25519.Sign(private, public)) })
		measure("trip", roundTrip)
		measure("sync", syncFile)
	}
	median := map[string]float64{}
	for name, times := range durationsByName {
		median[name] = slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1e6
		b.ReportMetric(median[name], "µs/"+name)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median["move"]/(median["signatures"]+median["trip"]+median["sync"]), "x-floor")
}

// startBenchTable starts the nodes of a demo with the flags in args. It returns their
// sessions, a function that makes a round trip between the first two nodes, and one that
// writes and fsyncs a file. Both use a message of typical size.
func startBenchTable(b *testing.B, args string) (sessions []*node.Session, roundTrip, syncFile func()) {
	requireNoError := func(errs ...error) {
		if err := errors.Join(errs...); err != nil {
			b.Fatal(err)
		}
	}
	var d demo
	flags, dir, message := pflag.NewFlagSet("", pflag.ContinueOnError), b.TempDir(), make([]byte, 400)
	d.table.register(flags, false)
	requireNoError(flags.Parse(strings.Fields(args)))
	b.Cleanup(func() {
		for _, n := range d.nodes {
			requireNoError(n.Close())
		}
	})
	_, err := d.buildParticipants()
	requireNoError(err)
	requireNoError(d.seatParticipants(b.Context(), dir))
	d.nodes[0].Host.SetStreamHandler("/echo", func(s network.Stream) { _, _ = io.Copy(s, s) })
	echo, echoErr := d.nodes[1].Host.NewStream(b.Context(), d.nodes[0].Host.ID(), "/echo")
	file, fileErr := os.Create(filepath.Join(dir, "floor"))
	requireNoError(echoErr, fileErr)
	b.Cleanup(func() { requireNoError(file.Close()) })
	roundTrip = func() {
		_, sendErr := echo.Write(message)
		_, err := io.ReadFull(echo, message)
		requireNoError(sendErr, err)
	}
	syncFile = func() {
		_, err := file.Write(message)
		requireNoError(err, file.Sync())
	}
	return d.sessions, roundTrip, syncFile
}
