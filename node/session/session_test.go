package session_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/sim"
)

// A fixture is an opener's session, and its transport, log and clock. Its peers
// never respond. It must run in a synctest bubble.
type fixture struct {
	*session.Session
	game.MessageStore // nil, because no round is evicted
	handler           session.Handler
	join              *game.Message
	appendErr         error

	mu         sync.Mutex
	operations []string
}

func (f *fixture) record(operation string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.operations = append(f.operations, operation)
}

// takeOperations returns the operations since the last call, once the session is idle.
func (f *fixture) takeOperations() (operations []string) {
	synctest.Wait()
	operations, f.operations = f.operations, nil
	return operations
}

func (*fixture) Now() time.Time { return time.Now() }
func (*fixture) AfterFunc(delay time.Duration, f func()) session.Timer {
	return time.AfterFunc(delay, f)
}
func (*fixture) LocalID() session.PeerID                       { return "local" }
func (f *fixture) Join(handler session.Handler) error          { f.handler = handler; return nil }
func (*fixture) Leave()                                        {}
func (f *fixture) Publish([]byte)                              { f.record("publish") }
func (f *fixture) StartSync(session.PeerID, *session.SyncCall) { f.record("poll") }

func (f *fixture) Append(messages []*game.Message, _ bool) error {
	if len(messages) > 0 {
		f.record("append")
	}
	return f.appendErr
}

// newFixture returns a session that is connected and not yet started.
func newFixture(t *testing.T, seatCount int) *fixture {
	card, secret := sim.NewCard("alice"), game.Secret{1}
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 16}, Play: true, Tickets: 1}
	charter := game.Charter{
		Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings), SeatCount: seatCount, RoundCount: 1,
		MessageTimeout: time.Minute, CallerTimeout: time.Minute, Callers: []identity.Fingerprint{card.Certificate().Fingerprint()},
	}
	table := must.Get(game.NewTable(must.Get(charter.Sign(secret)), game.Catalog{bingo.Name: bingo.Open}))
	f := &fixture{join: must.Get(table.SignJoin(game.Applicant{Card: sim.NewCard("bob"), Nick: "bob"}, game.Secret{2}))}
	f.Session = session.New(session.Config{
		Table: table, Transport: f, Clock: f, NewNonce: func() uint64 { return 1 },
	})
	must.Succeed(f.Connect())
	t.Cleanup(f.Disconnect)
	must.Succeed(f.Attach(session.Attachment{
		OpenLog: func(*game.Table) (session.Log, error) { return f, nil },
		Secret:  secret, IsSeat: true, Join: must.Get(table.SignJoin(game.Applicant{Card: card, Nick: "alice"}, secret)),
	}))
	f.takeOperations()
	return f
}

func TestMessageIsStoredBeforeItIsPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 3)
		f.Start()
		if actual := f.takeOperations(); !slices.Equal(actual, []string{"append", "publish"}) {
			t.Errorf("the first step does %v, expected append and then publish", actual)
		}
	})
}

func TestFailedAppendStopsPublishingAndServing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 3)
		f.appendErr = errors.New("no space left on device")
		f.Start()
		if actual := f.takeOperations(); slices.Contains(actual, "publish") || !errors.Is(f.Err(), f.appendErr) {
			t.Errorf("the step does %v with error %v, expected no publish and the log's error", actual, f.Err())
		}
		if f.handler.HandleSyncRequest("peer", session.SyncRequest{From: &session.Cursor{}}, func(session.SyncResponse) error { return nil }) == nil {
			t.Error("a sync request is served")
		}
		must.Succeed(f.handler.HandleMessageRequest(session.IDList{f.ID()}, func([]byte) error { return errors.New("a message is served") }))
	})
}

func TestSnapshotIsCachedUntilTheTableChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 3)
		f.Start()
		synctest.Wait()
		before := f.Snapshot()
		if &f.Snapshot().Players[0] != &before.Players[0] {
			t.Error("the snapshot is rebuilt with no change")
		}
		f.handler.HandleGossip("peer", f.join.Bytes())
		synctest.Wait()
		if actual := f.Snapshot().FreeSeatCount; actual != before.FreeSeatCount-1 {
			t.Errorf("%d seats are free after a Join, expected %d", actual, before.FreeSeatCount-1)
		}
	})
}

func TestPeerStatusChangesDoNotDelayPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seatCount = 12 // at which a full mesh has a longer poll interval, of 300 ms
		f := newFixture(t, seatCount)
		for i := range seatCount {
			f.handler.AddPeer(session.PeerID(fmt.Sprint(i)))
		}
		var ownStatus session.PeerStatus
		reportStatus := func(peer session.PeerID, status session.PeerStatus) {
			must.Succeed(f.handler.HandleSyncRequest(peer, session.SyncRequest{ClientStatus: status}, func(response session.SyncResponse) error {
				ownStatus = response.ServerStatus
				return nil
			}))
		}
		reportStatus("0", session.PeerStatus{})
		for i := range seatCount {
			reportStatus(session.PeerID(fmt.Sprint(i)), ownStatus)
		}
		f.takeOperations()
		for i := range 100 {
			if isFullMesh := f.Stats().IsFullMesh; isFullMesh != (i%2 == 0) {
				t.Fatalf("IsFullMesh is %v after %d changes", isFullMesh, i)
			}
			reportStatus("0", []session.PeerStatus{{}, ownStatus}[i%2])
			time.Sleep(10 * time.Millisecond)
		}
		polls := slices.DeleteFunc(f.takeOperations(), func(operation string) bool { return operation != "poll" })
		if len(polls) < 3 {
			t.Errorf("%d polls in 1 s, expected at least 3", len(polls))
		}
	})
}
