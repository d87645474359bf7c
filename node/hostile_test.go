package node

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-msgio"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/sim"
)

// simulateGame returns the messages of a whole game.
func simulateGame() []*game.Message {
	w := sim.New(sim.Config{Charter: newCharter(3), Games: games, Callers: 1})
	must.Succeed(w.Run(time.Minute, w.IsDone))
	return w.Nodes[0].Table().Messages()
}

// watchTable starts a session with no log on a table that has messages, of
// which the first is the charter.
func watchTable(n *Node, messages ...*game.Message) *Session {
	table := must.Get(game.NewTable(messages[0], games))
	table.RestoreMessages(messages[1:])
	return must.Get(must.Get(n.connectSession(table, SeatOptions{Nick: "watcher"})).startOrClose(nil))
}

// gossipsub never delivers a message twice, so one that arrives before its
// references must be held. The raw peer serves no sync.
func TestGameCompletesFromGossipInReverseOrder(t *testing.T) {
	t.Parallel()
	messages, n := simulateGame(), startNode(t)
	s := watchTable(n, messages[0])
	source := newRawPeer(t, s.ID(), n.Network)
	source.waitForTopicPeer(t)
	for _, m := range slices.Backward(messages) {
		must.Succeed(source.topic.Publish(t.Context(), m.Bytes()))
	}
	requireSameVerdict(t, s)
	if s.Stats().FetchedCount > 0 {
		t.Error("a message arrived by sync")
	}
}

func writeFrame[T any](stream network.Stream, value T) error {
	return msgio.NewVarintWriter(stream).WriteMsg(wire.Encode(value))
}

func readFrame[T any](stream network.Stream) (value T, err error) {
	frame, err := msgio.NewVarintReader(stream).ReadMsg()
	if err != nil {
		return value, err
	}
	return wire.Decode[T](frame)
}

// faultyServers are invalid ways to respond to a sync request that has been read.
var faultyServers = map[string]func(network.Stream) error{
	"stalls":                func(s network.Stream) error { _, err := io.Copy(io.Discard, s); return err },
	"sends random bytes":    func(s network.Stream) error { _, err := io.CopyN(s, rand.Reader, 1<<16); return err },
	"declares a huge frame": func(s network.Stream) error { _, err := s.Write([]byte{0xff, 0xff, 0xff, 0xff, 0x07}); return err },
	"lists nothing": func(s network.Stream) error {
		return writeFrame(s, session.SyncResponse{ServerStatus: session.PeerStatus{IsDone: true}})
	},
	"lists endless pages": func(s network.Stream) error {
		response := session.SyncResponse{IDs: make([]game.Hash, 4096), HasMore: true}
		for i := range response.IDs {
			rand.Read(response.IDs[i][:])
		}
		return writeFrame(s, response)
	},
	"sends unrequested messages": func(s network.Stream) error {
		err := writeFrame(s, session.SyncResponse{IDs: []game.Hash{{1}}})
		for err == nil {
			err = writeFrame(s, make([]byte, 1<<16))
		}
		return err
	},
}

func TestSyncCompletesDespiteFaultyServers(t *testing.T) {
	t.Parallel()
	messages, n := simulateGame(), startNode(t)
	s := watchTable(n, messages[0])
	requests := make(chan string, 1000)
	for name, respond := range faultyServers {
		newRawPeer(t, s.ID(), n.Network).Host.SetStreamHandler(p2p.SyncProtocol, func(stream network.Stream) {
			defer stream.Close()
			_ = stream.SetDeadline(time.Now().Add(session.FrameTimeout))
			if _, err := readFrame[session.SyncRequest](stream); err == nil {
				requests <- name
				_ = respond(stream) // until the node closes the stream
			}
		})
	}
	for isPolled, ctx := map[string]bool{}, newTestContext(t); len(isPolled) < len(faultyServers); {
		select {
		case name := <-requests:
			isPolled[name] = true
		case <-ctx.Done():
			t.Fatalf("only %v were polled", isPolled)
		}
	}
	// The one honest node starts with the whole game, so it gossips nothing.
	requireSameVerdict(t, watchTable(startNode(t, n.Network), messages...), s)
	if count := s.Stats().MessageCount; count != len(messages) {
		t.Errorf("the table has %d messages, expected %d", count, len(messages))
	}
}

func TestGameFinishesUnderGossipFlood(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(3), newSeatOptions("alice")))
	bob := must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("bob")))
	flooder := newRawPeer(t, opened.ID(), alice.Network)
	flooder.waitForTopicPeer(t)
	otherTableMessages := simulateGame()
	newInvalidGossip := func(i int) []byte {
		var secret game.Secret
		rand.Read(secret[:])
		charter := newCharter(2)
		charter.Callers = opened.Charter().Callers
		switch i % 100 {
		case 0:
			return append(make([]byte, wire.MaxMessageBytes), secret[:]...)
		case 1, 2, 3:
			return otherTableMessages[i/100%len(otherTableMessages)].Bytes()
		case 4, 5, 6:
			return must.Get(charter.Sign(secret)).Bytes()
		case 7, 8, 9:
			// A valid Join, which gets no seat because its nick is taken.
			return must.Get(opened.table.SignJoin(game.Applicant{Card: sim.NewCard("zed"), Nick: "alice"}, secret)).Bytes()
		case 10, 11, 12:
			return secret.Sign(opened.ID(), game.UnsignedMessage{Kind: wire.KindJoin, Body: secret[:]}).Bytes()
		case 13, 14, 15:
			return secret.Sign(game.Hash(secret), game.UnsignedMessage{Round: 1, Kind: bingo.KindShare, Refs: []game.Hash{{1}}}).Bytes()
		default:
			return bytes.Repeat(secret[:], i%9+1)
		}
	}
	flood := func(from, to int) {
		for i := from; i < to; i++ {
			must.Succeed(flooder.topic.Publish(ctx, newInvalidGossip(i)))
		}
	}
	flood(0, 2000)
	carol := must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("carol")))
	flood(2000, 4000)
	requireSameVerdict(t, opened, bob, carol)
	if stats := opened.Stats(); stats.RejectedCount == 0 || stats.MessageCount > 100 {
		t.Errorf("alice has %+v", stats)
	}
}

func TestListingWithFalseNameIsRejected(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(2), newSeatOptions("alice")))
	falseAdvertisers := make([]*p2p.Network, 2)
	for i := range falseAdvertisers {
		falseAdvertisers[i] = newRawPeer(t, game.Hash{}, alice.Network).Network
		falseAdvertisers[i].Discovery.SetSelf(discovery.Self{Nick: "eve", Role: discovery.RolePlayer, Table: discovery.Listing{ID: discovery.TableID(opened.ID()), Name: "saturday"}})
	}
	n := startNode(t, falseAdvertisers...)
	_, err := n.fetchTable(ctx, Query{Name: "saturday"}, opened.ID())
	if err == nil || !strings.Contains(err.Error(), "has the name friday") {
		t.Errorf("joining by a false name: %v", err)
	}
}

func TestSyncStreamsAreLimitedForEachPeer(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(2), newSeatOptions("alice")))
	client := newRawPeer(t, opened.ID(), alice.Network)
	client.waitForTopicPeer(t)
	const streamLimit = 4
	responseCount, from := 0, session.Cursor{NextIndex: -5}
	for range 3 * streamLimit {
		stream := must.Get(client.Host.NewStream(ctx, alice.Host.ID(), p2p.SyncProtocol))
		writeErr := writeFrame(stream, session.SyncRequest{TableID: opened.ID(), From: &from})
		response, readErr := readFrame[session.SyncResponse](stream)
		if errors.Join(writeErr, readErr) == nil {
			from.Epoch = response.To.Epoch
			responseCount++ // and the stream stays open
		}
	}
	if responseCount < streamLimit || responseCount == 3*streamLimit {
		t.Errorf("%d streams were served at once, limit is %d", responseCount, streamLimit)
	}
	requireSameVerdict(t, opened, must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("bob"))))
}

func FuzzQuery(f *testing.F) {
	f.Add(" Friday #3FA9")
	f.Fuzz(func(t *testing.T, typed string) {
		if q, err := ParseQuery(typed); err == nil && must.Get(ParseQuery(q.String())) != q {
			t.Errorf("%q is parsed as %+v, which does not round-trip", typed, q)
		}
	})
}
