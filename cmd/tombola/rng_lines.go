package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math/big"
	"runtime"
	"strconv"
	"sync"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// A lineSource calls emit with each line's digest and generator, in order, and stops
// at the first error.
type lineSource func(emit func(signidice.Seed, *signidice.Generator) error) error

// newDigestLineSource returns count lines that share the generator for seed.
func newDigestLineSource(seed signidice.Seed, count uint64) lineSource {
	return func(emit func(signidice.Seed, *signidice.Generator) error) (err error) {
		generator := signidice.New(seed)
		for n := uint64(0); n < count && err == nil; n++ {
			err = emit(seed, generator)
		}
		return err
	}
}

// An exchange is a house and a player without a table.
type exchange struct {
	table  game.Hash
	house  *signidice.PrivateKey
	key    *signidice.PublicKey
	player game.Secret
	seat   game.SeatID
}

func newExchange(s game.Secret) (e exchange, err error) {
	e.table, e.player = s.DeriveKey("rng/table", game.Hash{}), s.DeriveKey("rng/player", game.Hash{})
	e.house, e.seat = dice.DeriveHouseKey(s.DeriveKey("rng/house", game.Hash{}), e.table), e.player.ID()
	e.key, err = e.house.Prove(e.table).Verify(e.table)
	return e, err
}

// playBet signs and verifies bet n, of one chip on slots, and returns its seed.
func (e exchange) playBet(n uint64) (signidice.Seed, error) {
	slots, _ := wager.Lookup(string(wager.Slots))
	digest := dice.NewBet(e.player, e.table, n, slots, 1).Digest(e.table, e.seat, n)
	return e.key.Verify(digest, e.house.Sign(digest))
}

// newLineSource plays bets 1 to count on every core. Worker w takes every
// workerCount-th bet and has a bounded buffer, so order and memory use are fixed.
func (e exchange) newLineSource(count uint64) lineSource {
	type answer struct {
		seed signidice.Seed
		err  error
	}
	return func(emit func(signidice.Seed, *signidice.Generator) error) error {
		workerCount := uint64(runtime.GOMAXPROCS(0))
		resultsByWorker, stop := make([]chan answer, workerCount), make(chan struct{})
		var running sync.WaitGroup
		defer running.Wait()
		defer close(stop)
		for w := range workerCount {
			resultsByWorker[w] = make(chan answer, 256)
			running.Go(func() {
				for n := w; n < count; n += workerCount {
					seed, err := e.playBet(n + 1)
					select {
					case <-stop:
						return
					case resultsByWorker[w] <- answer{seed, err}:
					}
				}
			})
		}
		for n := range count {
			a := <-resultsByWorker[n%workerCount]
			if a.err == nil {
				a.err = emit(a.seed, signidice.New(a.seed))
			}
			if a.err != nil {
				return a.err
			}
		}
		return nil
	}
}

// A lineFormat is the output format of a line.
type lineFormat struct {
	columnCount, limit uint64
	raw, binary        bool
}

func (l lineFormat) writeLines(ctx context.Context, out io.Writer, lines lineSource, report func(done uint64)) error {
	w := bufio.NewWriterSize(out, 64<<10)
	var done uint64
	err := lines(func(seed signidice.Seed, generator *signidice.Generator) error {
		for column := range l.columnCount {
			if column%(1<<12) == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			if _, err := w.Write(l.appendValue(w.AvailableBuffer(), seed, generator, column)); err != nil {
				return err
			}
		}
		done++
		report(done)
		return nil
	})
	return cmp.Or(w.Flush(), err)
}

func (l lineFormat) appendValue(b []byte, seed signidice.Seed, generator *signidice.Generator, column uint64) []byte {
	switch {
	case l.raw && l.binary:
		return append(b, seed[:]...)
	case l.binary:
		return binary.BigEndian.AppendUint64(b, generator.Next(0, l.limit))
	case l.raw:
		b = new(big.Int).SetBytes(seed[:]).Append(b, 10)
	default:
		b = strconv.AppendUint(b, generator.Next(0, l.limit), 10)
	}
	if column+1 < l.columnCount {
		return append(b, '\t')
	}
	return append(b, '\n')
}
