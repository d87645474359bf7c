package game_test

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

func TestParseHeartbeatRejectsForgeries(t *testing.T) {
	secret, table := game.Secret{1}, game.Hash{2}
	echo := game.Echo{Seat: secret.ID(), Nonce: math.MaxUint64, Uptime: math.MaxInt64, Summary: &game.LogSummary{Count: math.MaxInt32}}
	largest := game.Heartbeat{Author: secret.ID(), Nonce: 3, Request: game.SyncRequest, Echoes: slices.Repeat([]game.Echo{echo}, 512)}
	if parsed, err := game.ParseHeartbeat(largest.Sign(secret, table), table); err != nil || !reflect.DeepEqual(*parsed, largest) {
		t.Fatalf("the largest honest heartbeat fails the round trip: %v", err)
	}
	signEdited := func(edit func(*game.Heartbeat)) []byte {
		h := game.Heartbeat{Author: secret.ID()}
		edit(&h)
		return h.Sign(secret, table)
	}
	valid := signEdited(func(*game.Heartbeat) {})
	forgeries := map[string][]byte{
		"another table":   largest.Sign(secret, game.Hash{9}),
		"another key":     largest.Sign(game.Secret{9}, table),
		"unknown request": signEdited(func(h *game.Heartbeat) { h.Request = game.SyncRequest + 1 }),
		"negative uptime": signEdited(func(h *game.Heartbeat) { h.Uptime = -1 }),
		"oversized":       signEdited(func(h *game.Heartbeat) { h.Echoes = slices.Repeat([]game.Echo{echo}, 1000) }),
		"a message":       secret.Sign(table, game.UnsignedMessage{}).Bytes(),
	}
	for name, encoded := range forgeries {
		if _, err := game.ParseHeartbeat(encoded, table); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	for index := range valid {
		flipped := bytes.Clone(valid)
		flipped[index] ^= 1
		for _, encoded := range [][]byte{flipped, valid[:index]} {
			if _, err := game.ParseHeartbeat(encoded, table); err == nil {
				t.Errorf("a heartbeat that is flipped or truncated at byte %d is accepted", index)
			}
		}
	}
}

// FuzzHeartbeat parses its input, and also has a seat sign it, so that any
// decodable body reaches a restarted machine.
func FuzzHeartbeat(f *testing.F) {
	w := runToCompletion(f, newSimulation(3, nil))
	author, receiver := w.Nodes[0], w.Nodes[1]
	table := author.Table().ID()
	seed := game.Heartbeat{Author: author.Secret.ID(), Request: game.SyncRequest, Echoes: []game.Echo{{Nonce: 1, Summary: &game.LogSummary{}}}}
	f.Add(seed.Sign(author.Secret, table))
	f.Add(wire.Encode(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, err := wire.Decode[game.Heartbeat](data); err == nil {
			h.Author = author.Secret.ID()
			data = h.Sign(author.Secret, table)
		}
		h, err := game.ParseHeartbeat(data, table)
		if err != nil {
			return
		}
		machine, now := game.NewMachine(receiver.Table(), receiver), time.Unix(1, 0)
		machine.AttachSeat(receiver.Secret, nil)
		machine.StartRun(1, true)
		machine.Step(now, true)
		machine.ReceiveHeartbeat(h, now)
		if out := machine.Step(now.Add(time.Second), true); out.Err != nil || len(out.ToPersist) > 0 {
			t.Errorf("heartbeat %+v gives error %v and stores %d messages", h, out.Err, len(out.ToPersist))
		}
	})
}
