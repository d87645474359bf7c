package p2p

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/sim"
)

// A fakeStream reads from reader and writes to writer.
type fakeStream struct {
	network.Stream
	reader io.Reader
	writer io.Writer
}

func (s fakeStream) Read(b []byte) (int, error)  { return s.reader.Read(b) }
func (s fakeStream) Write(b []byte) (int, error) { return s.writer.Write(b) }
func (fakeStream) SetDeadline(time.Time) error   { return nil }

func encodeFrames(t testing.TB, frames ...[]byte) []byte {
	var data bytes.Buffer
	stream := newFramedStream(fakeStream{writer: &data})
	for _, frame := range frames {
		if err := stream.writeFrame(frame); err != nil {
			t.Fatal(err)
		}
	}
	if err := stream.writer.Flush(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestSyncFramesKeepTheirEncoding(t *testing.T) {
	const zeros = "00000000000000000000000000000000000000000000000000000000000000"
	cursor, status := session.Cursor{Epoch: 7, NextIndex: 9}, session.PeerStatus{IsDone: true, PeerSetHash: game.Hash{2}}
	actual := hex.EncodeToString(encodeFrames(t,
		wire.Encode(session.SyncRequest{TableID: game.Hash{1}, From: &cursor, ClientStatus: status}),
		wire.Encode(session.SyncResponse{IDs: session.IDList{{1}}, To: cursor, HasMore: true, ServerStatus: status}),
	))
	prefix, encodedStatus := "01582001"+zeros+"02a201070209", "a201f502582002"+zeros
	if expected := "51a3" + prefix + "03" + encodedStatus + "53a4" + prefix + "03f504" + encodedStatus; actual != expected {
		t.Errorf("frames are\n%s, expected\n%s", actual, expected)
	}
}

// idleClock never fires a timer.
type idleClock struct{}

func (idleClock) Now() time.Time                                { return time.Time{} }
func (idleClock) AfterFunc(time.Duration, func()) session.Timer { return nil }

// FuzzSyncStream feeds the same bytes to a server with a real session, and to a client.
func FuzzSyncStream(f *testing.F) {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 16}, Play: true, Tickets: 1}
	simulation := sim.New(sim.Config{Games: game.Catalog{bingo.Name: bingo.Open}, Callers: 1, Charter: game.Charter{
		Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings), SeatCount: 2, RoundCount: 1, MessageTimeout: time.Minute, CallerTimeout: time.Minute,
	}})
	table := simulation.Nodes[0].Table()
	charter := table.Messages()[0]
	host, err := Start(context.Background(), Config{NoListen: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { host.Close() })
	server := host.ServeSync(slog.New(slog.DiscardHandler))
	s := session.New(session.Config{Table: table, Transport: server.NewTransport(table.ID()), Clock: idleClock{}, NewNonce: func() uint64 { return 0 }})
	if err := s.Connect(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(s.Disconnect)

	ids := session.IDList{table.Messages()[1].ID, charter.ID}
	f.Add(encodeFrames(f, wire.Encode(session.SyncRequest{TableID: table.ID(), From: &session.Cursor{}}), wire.Encode(ids)))
	f.Add(encodeFrames(f, wire.Encode(session.SyncResponse{IDs: ids}), charter.Bytes()))
	f.Add(encodeFrames(f, wire.Encode(session.SyncResponse{IDs: ids}), table.Messages()[1].Bytes()))
	f.Fuzz(func(t *testing.T, data []byte) {
		newStream := func() *framedStream {
			return newFramedStream(fakeStream{reader: bytes.NewReader(data), writer: io.Discard})
		}
		_ = server.serveRequest(newStream(), "peer")
		call := session.NewCharterCall(charter.ID, func(m *game.Message) {
			if m.ID != charter.ID {
				t.Errorf("the client accepts message %v, expected only %v", m.ID, charter.ID)
			}
		})
		call.Finish(requestSync(newStream(), call))
	})
}
