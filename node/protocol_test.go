package node

import (
	"errors"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

// storeProtocol1Table stores in home what a protocol 1 release leaves after
// opening terms(2), with nick as the home's seat or "" for a watcher.
func storeProtocol1Table(t *testing.T, home store.Home, nick string) store.Entry {
	t.Helper()
	charter, secret := newCharter(2), game.Secret{1}
	charter.Protocol, charter.Callers = wire.Protocol1, []identity.Fingerprint{sim.NewCard("alice").Certificate().Fingerprint()}
	table := must.Get(game.NewTable(must.Get(charter.Sign(secret)), games))
	table.RestoreMessage(must.Get(table.SignJoin(game.Applicant{Card: sim.NewCard("alice"), Nick: "alice"}, secret)))
	seat := store.Seat{Secret: secret, Nick: nick, RequestHash: computeRequestHash(newCharter(2))}
	must.Succeed(must.Get(home.CreateLog(seat, table.Messages())).Close())
	return must.Get(friday.ListStoredTables(home))[0]
}

func checkProtocol1Error(t *testing.T, operation string, err error, advice string) {
	t.Helper()
	if !wire.IsUnsupported(err) || !strings.Contains(err.Error(), "uses protocol 1") || !strings.Contains(err.Error(), advice) {
		t.Errorf("%s returned %v, expected an error with the protocol and %q", operation, err, advice)
	}
}

func checkStoredProtocol1Error(t *testing.T, operation string, err error) {
	t.Helper()
	checkProtocol1Error(t, operation, err, "stored table friday#")
	if _, ok := errors.AsType[*StoredProtocolError](err); !ok {
		t.Errorf("%s returned %T, expected a StoredProtocolError", operation, err)
	}
}

func TestStoredProtocol1SeatIsNotResumed(t *testing.T) {
	n, ctx := startNode(t), newTestContext(t)
	entry := storeProtocol1Table(t, n.Home(), "alice")
	n.config.Wait = duplicateNameDelay

	_, err := n.Open(ctx, newCharter(2), newSeatOptions("alice"))
	checkStoredProtocol1Error(t, "Open", err)
	_, err = n.Join(ctx, friday, newSeatOptions("alice"))
	checkStoredProtocol1Error(t, "Join", err)
	_, err = n.Resume(ctx, entry, newSeatOptions("alice"))
	checkStoredProtocol1Error(t, "Resume", err)
	if after := must.Get(friday.ListStoredTables(n.Home()))[0]; !after.LastWriteTime.Equal(entry.LastWriteTime) {
		t.Error("the table log was modified")
	}

	opener := newSeatOptions("alice")
	opener.SkipResume = true
	if session := must.Get(n.Open(ctx, newCharter(2), opener)); session.Resumed() || session.Charter().Protocol != wire.CurrentProtocol {
		t.Errorf("Open with SkipResume gave protocol %d, resumed = %v", session.Charter().Protocol, session.Resumed())
	}
}

func TestListedProtocol1TableIsWatchedButNotJoined(t *testing.T) {
	relay, ctx := startNode(t), newTestContext(t)
	entry := storeProtocol1Table(t, relay.Home(), "")
	relay.config.Wait = duplicateNameDelay
	relaySession := must.Get(relay.Watch(ctx, friday, SeatOptions{}))

	n, applicant := startNode(t, relay.Network), newSeatOptions("bob")
	applicant.OpenCard = func() (identity.Signer, error) {
		t.Error("the card was opened")
		return sim.NewCard("bob"), nil
	}
	_, err := n.Join(ctx, friday, applicant)
	checkProtocol1Error(t, "Join", err, "ask its opener to upgrade")
	if stored := must.Get(friday.ListStoredTables(n.Home())); len(stored) > 0 || relaySession.Stats().MessageCount != 2 {
		t.Errorf("Join stored %d tables, and the relay has %d messages, expected 0 and 2", len(stored), relaySession.Stats().MessageCount)
	}
	if session := must.Get(n.Watch(ctx, friday, SeatOptions{})); session.ID() != entry.ID {
		t.Errorf("Watch reached table %v, expected %v", session.ID(), entry.ID)
	}
}
