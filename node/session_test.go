package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestNodePlaysConsecutiveTablesAndLeaksNoGoroutine(t *testing.T) {
	before := goleak.IgnoreCurrent()
	ctx := newTestContext(t)
	alice := startNode(t)
	bob := startNode(t, alice.Network)
	for range 2 {
		opened := must.Get(alice.Open(ctx, newCharter(2), newSeatOptions("alice")))
		joined := must.Get(bob.Join(ctx, Query{Name: "FRIDAY", Code: opened.ID().Code()}, newSeatOptions("bob")))
		if _, err := alice.Open(ctx, newCharter(2), newSeatOptions("alice")); opened.Resumed() || !errors.Is(err, ErrAlreadyAtTable) {
			t.Fatalf("resumed = %v, and opening the table again returned %v; expected a new table and ErrAlreadyAtTable", opened.Resumed(), err)
		}
		requireSameVerdict(t, opened, joined)
		opened.WaitForPeersDone(ctx)
		must.Succeed(errors.Join(ctx.Err(), opened.Close(), joined.Close()))
	}
	must.Succeed(errors.Join(alice.Close(), bob.Close()))
	goleak.VerifyNone(t, before)
}

func TestLateWatcherSyncsFromAnyNode(t *testing.T) {
	t.Parallel()
	ctx := newTestContext(t)
	alice := startNode(t)
	bob := startNode(t, alice.Network)
	c := newCharter(2)
	c.RoundCount = 3
	played := []*Session{must.Get(alice.Open(ctx, c, newSeatOptions("alice"))), must.Get(bob.Join(ctx, friday, newSeatOptions("bob")))}
	requireSameVerdict(t, played...)
	must.Succeed(alice.Close())
	late := must.Get(startNode(t, bob.Network).Watch(ctx, friday, SeatOptions{Nick: "carol"}))
	requireSameVerdict(t, played[1], late)
	for range 2 { // each reader starts at the first event
		var names []string
		for batch, err := range late.WatchEvents(ctx) {
			must.Succeed(err)
			for _, e := range batch.Events {
				if name := e.EventName(); name == "begin" || name == "verdict" {
					names = append(names, name)
				}
			}
			if batch.IsDone {
				break
			}
		}
		if actual := strings.Join(names, " "); actual != "begin verdict begin verdict begin verdict" {
			t.Errorf("the late watcher has events %q", actual)
		}
	}
}

func TestNodePlaysTwoTablesAtOnce(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	bob, carol := startNode(t, alice.Network), startNode(t, alice.Network)
	waitForListing := func(s *Session) {
		waitUntil(t, "alice advertises "+s.Charter().Name, func() bool {
			return slices.ContainsFunc(carol.Discovery.Tables(), func(l discovery.Listing) bool { return game.Hash(l.ID) == s.ID() })
		})
	}
	first := must.Get(alice.Open(ctx, newCharter(2), newSeatOptions("alice")))
	charter := newCharter(2)
	charter.Name = "saturday"
	second := must.Get(alice.Open(ctx, charter, newSeatOptions("alice")))
	if sessions := alice.Sessions(); len(sessions) != 2 || sessions[first.ID()] != first || alice.LatestSession() != second {
		t.Fatalf("alice has sessions %v, expected both tables", sessions)
	}
	waitForListing(second)

	// The first table is not advertised, but it is still served.
	fetched := must.Get(bob.fetchTable(ctx, friday, first.ID()))
	watcher := must.Get(must.Get(bob.connectSession(fetched, SeatOptions{Nick: "bob"})).startOrClose(nil))
	joinedSecond := must.Get(carol.Join(ctx, Query{Name: "saturday"}, newSeatOptions("carol")))
	requireSameVerdict(t, second, joinedSecond)
	joinedFirst := must.Get(carol.Join(ctx, friday, newSeatOptions("carol"))) // by bob's listing
	requireSameVerdict(t, first, joinedFirst, watcher)

	must.Succeed(errors.Join(watcher.Close(), joinedFirst.Close(), joinedSecond.Close()))
	waitUntil(t, "only the second table is listed", func() bool {
		listings := carol.Discovery.Tables()
		return len(listings) == 1 && listings[0].Name == "saturday"
	})
	must.Succeed(second.Close())
	waitForListing(first)
}

func TestInitialCommandErrorFailsOpen(t *testing.T) {
	t.Parallel()
	n, options := startNode(t), newSeatOptions("alice")
	options.InitialCommands = func(*game.Charter, game.Hash) ([]game.Command, error) { return []game.Command{unknownCommand{}}, nil }
	if _, err := n.Open(newTestContext(t), newCharter(2), options); !errors.Is(err, game.ErrNotPlaying) || len(n.Sessions()) > 0 {
		t.Errorf("Open returned %v and left %d sessions, expected ErrNotPlaying and none", err, len(n.Sessions()))
	}
}

type unknownCommand struct{}

func (unknownCommand) CommandName() string { return "unknown" }

func TestRestartedSeatFindsTheTableWithoutItsOnlyPeer(t *testing.T) {
	t.Parallel()
	ctx, home := newTestContext(t), t.TempDir()
	alice := startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(3), newSeatOptions("alice")))
	relay := startNode(t, alice.Network)
	must.Get(relay.Watch(ctx, friday, SeatOptions{Nick: "relay"}))
	bob := startNodeInHome(t, home, relay.Network)
	must.Get(bob.Join(ctx, friday, newSeatOptions("bob")))
	waitUntil(t, "bob has saved alice's address", func() bool {
		return strings.Contains(strings.Join(bob.Home().ReadPeers(opened.ID()), ""), alice.Host.ID().String())
	})
	must.Succeed(errors.Join(bob.Close(), relay.Close()))

	withoutCard := SeatOptions{Nick: "robert", OpenCard: func() (identity.Signer, error) { return nil, errors.New("the card is not present") }}
	restarted := startNodeInHome(t, home)
	restarted.config.Wait = time.Second
	resumed := must.Get(restarted.Join(ctx, friday, withoutCard))
	requireSameVerdict(t, opened, resumed, must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("carol"))))
	if !resumed.Resumed() || resumed.Nick() != "bob" {
		t.Errorf("the seat is %s's", resumed.Nick())
	}
}

func TestStaleHomeRecoversItsMessages(t *testing.T) {
	t.Parallel()
	ctx, home, backup := newTestContext(t), t.TempDir(), t.TempDir()
	alice := startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(3), newSeatOptions("alice")))
	bob := startNodeInHome(t, home, alice.Network)
	joined := must.Get(bob.Join(ctx, friday, newSeatOptions("bob")))
	must.Get(joined.RunQuery(func(*game.Table) (int, error) { return 0, os.CopyFS(backup, os.DirFS(home)) }))
	requireSameVerdict(t, opened, joined, must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("carol"))))
	must.Succeed(bob.Close())

	restored := startNodeInHome(t, backup, alice.Network)
	s := must.Get(restored.Join(ctx, friday, newSeatOptions("bob")))
	requireSameVerdict(t, opened, s)
}

func TestRefusedCardIsNeverAskedToSign(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	c := newCharter(3)
	c.Admit = []identity.Fingerprint{sim.NewCard("bob").Certificate().Fingerprint()}
	opened := must.Get(alice.Open(ctx, c, newSeatOptions("alice")))
	for nick, refusal := range map[string]string{"carol": "admission list", "bob": "no, thank you"} {
		p := newSeatOptions(nick)
		p.AskConsent = func(identity.Signer, *game.Charter) error { return errors.New("no, thank you") }
		n := startNode(t, alice.Network)
		if _, err := n.Join(ctx, friday, p); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s gets error %v", nick, err)
		}
		if stored, _, _ := n.Home().ListTables(); len(stored) > 0 || len(n.Sessions()) > 0 {
			t.Errorf("%s's node keeps the table", nick)
		}
	}
	if got := opened.Stats().MessageCount; got != 3 {
		t.Errorf("the table has %d messages, not just its charter and the opener's seat", got)
	}
}

func TestLookupEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := startNode(t).Join(ctx, friday, newSeatOptions("bob")); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestFullMeshIsDetected(t *testing.T) {
	t.Parallel()
	ctx, alice := newTestContext(t), startNode(t)
	opened := must.Get(alice.Open(ctx, newCharter(2), newSeatOptions("alice")))
	waitForFullMesh := func(expected bool) {
		waitUntil(t, fmt.Sprint("IsFullMesh is ", expected), func() bool { return opened.Stats().IsFullMesh == expected })
	}
	requireSameVerdict(t, opened, must.Get(startNode(t, alice.Network).Join(ctx, friday, newSeatOptions("bob"))))
	waitForFullMesh(true)
	silentPeer := newRawPeer(t, opened.ID(), alice.Network)
	waitForFullMesh(false)
	silentPeer.Close()
	waitForFullMesh(true)
}
