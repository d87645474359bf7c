package session_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

func (f *fixture) receiveRefusal(refused game.Refused) (shouldRelay bool) {
	return f.handler.HandleGossip("peer", append([]byte{0xfe}, wire.Encode(map[int]any{1: refused, 2: 1})...))
}

func TestInvalidRefusalIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, 3)
		for _, refused := range []game.Refused{
			{Nick: "", Reason: "full"},
			{Nick: "a\x1b[2Jb", Reason: "full"},
			{Nick: "a\nb", Reason: "full"},
			{Nick: strings.Repeat("a", 1000), Reason: "full"},
			{Nick: "bob", Reason: "any other text"},
		} {
			if f.receiveRefusal(refused) || len(f.ListRefusals()) > 0 {
				t.Errorf("notice %+q was relayed or stored, expected neither", refused)
			}
		}
	})
}

func TestRefusalsAreRateLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, relayedCount := newFixture(t, 3), 0
		for range 100 {
			if f.receiveRefusal(game.Refused{Nick: "bob", Reason: "full"}) {
				relayedCount++
			}
		}
		if relayedCount != 8 {
			t.Errorf("%d of 100 notices were relayed, expected 8", relayedCount)
		}
		time.Sleep(6 * time.Second)
		later := game.Refused{Nick: "carol", Reason: "nick"}
		f.receiveRefusal(later)
		if refusals := f.ListRefusals(); len(refusals) != 8 || slices.Index(refusals, later) != 7 {
			t.Errorf("refusals are %v, expected 8 that end with %v", refusals, later)
		}
	})
}
