package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// addFullMesh adds peerCount peers, each with the local peer set hash.
func addFullMesh(peers *peerSet, peerCount int) {
	for i := range peerCount {
		peers.add(PeerID(fmt.Sprint(i)))
	}
	for _, peer := range peers.sorted {
		peers.updateStatus(peer.id, PeerStatus{PeerSetHash: peers.hash})
	}
}

func TestPagesWithNoNewMessages(t *testing.T) {
	const logLength = 4*maxIDsPerResponse + 1
	for name, c := range map[string]struct{ pageSize, expectedPageCount int }{
		"full pages are read up to the local log's length": {maxIDsPerResponse, 5},
		"a short page ends the sync":                       {1, 1},
	} {
		peers, now := newPeerSet("local", &game.Charter{SeatCount: wire.MaxSeats}), time.Now()
		addFullMesh(peers, wire.MaxSeats-1)
		first, pageCount := peers.startPoll(pollConditions{now: now, isPeriodic: true, isCaughtUp: true}), 0
		for peer := first; peer == first; peer = peers.startPoll(pollConditions{now: now, isCaughtUp: true}) {
			pageCount++
			peer.isPolling = false
			peer.advanceCursor(SyncResponse{HasMore: true, To: Cursor{NextIndex: peer.cursor.NextIndex + c.pageSize}}, 0, logLength)
		}
		if pageCount != c.expectedPageCount {
			t.Errorf("%s: %d pages were read, expected %d", name, pageCount, c.expectedPageCount)
		}
	}
}

func TestRedundantGossipIsRateLimitedForEachPeer(t *testing.T) {
	peers, now := newPeerSet("local", &game.Charter{SeatCount: 3}), time.Now()
	peers.add("flooder")
	peers.add("honest")
	readCount := 0
	for ; !peers.isRateLimited("flooder", now) && readCount <= redundantGossipBurst; readCount++ {
		peers.recordIngestResult("flooder", game.Rejected, now)
		peers.recordIngestResult("honest", game.Accepted, now)
	}
	if readCount != redundantGossipBurst || peers.isRateLimited("honest", now) {
		t.Errorf("%d rejected messages were read, expected %d and no limit on the honest peer", readCount, redundantGossipBurst)
	}
	if peers.isRateLimited("flooder", now.Add(time.Second)) {
		t.Error("the limit still applies after 1 s")
	}
}
