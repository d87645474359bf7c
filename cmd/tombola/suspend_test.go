package main

import (
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/game"
)

func TestSeatThatMissesTheEndAccusesNobody(t *testing.T) {
	l := newParallelLAN(t)
	l.hosts = map[string]*netlab.Host{"alice": l.hosts["alice"], "bob": l.hosts["bob"], "carol": l.hosts["carol"]}
	l.startGame(append(slowGameFlags, "--players", "2", "--deadline", "2s")...) // the longest pause is 30 minutes
	bob := l.nodes["bob"]
	bob.waitForEvent("ball", 2)
	l.hosts["bob"].SetLinksDown()
	l.nodes["alice"].requireSuccess()
	l.nodes["carol"].requireSuccess()
	l.hosts["bob"].SetLinksUp()

	bob.requireFailure("this node is cut off")
	v := decodeEvent[game.Verdict](t, bob.waitForEvent("verdict", 1))
	if v.Status != game.Unfinished || len(v.Absent)+len(v.Convicted) > 0 {
		t.Errorf("verdict is %+v, expected unfinished with no absent or convicted seat", v)
	}
	_, afterNotice, hasNotice := strings.Cut(bob.stdoutText(), "This node is cut off")
	if !hasNotice || strings.Contains(afterNotice, `"event":"waiting"`) || strings.Contains(v.Reason, "alice") {
		t.Errorf("expected a notice that the node is cut off, and no blame after it:\n%s", bob.stdoutText())
	}
}

// No timeout is due here, so only the loss of every connection can cause the notice.
func TestSeatWithoutPeersSaysItIsCutOff(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := c.openSeries(1, "--pace", "1m", "--deadline", "10m")
	bob := c.joinSeries("bob", alice)
	bob.waitForEvent("dealt", 1)
	alice.kill()
	bob.waitForNotice("This node is cut off")
	bob.typeLine("leave")
	bob.requireSuccess()
}
