package sim

import (
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/session"
)

// A process is one run of a node. It is its session's [session.Clock] and
// [session.Transport].
type process struct {
	node    *Node
	session *session.Session
	handler session.Handler
	peers   []*process // that handler knows of
	// lastHeartbeat is the one that the current step publishes, if any.
	lastHeartbeat *game.Heartbeat
}

func (p *process) isAlive() bool { return p.node.process == p }

func (p *process) Now() time.Time { return epoch.Add(p.node.simulation.elapsed + p.node.clockSkew) }

// A timer fires unless it is stopped or its process has been killed. In a
// suspended process, it fires on resumption.
type timer struct {
	process   *process
	f         func()
	isStopped bool
}

func (p *process) AfterFunc(delay time.Duration, f func()) session.Timer {
	t := &timer{process: p, f: f}
	p.node.simulation.ScheduleAfter(delay, t.fire)
	return t
}

func (t *timer) fire() {
	n := t.process.node
	switch remaining := n.suspendEnd - n.simulation.elapsed; {
	case t.isStopped || !t.process.isAlive():
	case remaining > 0:
		n.simulation.ScheduleAfter(remaining, t.fire)
	default:
		t.isStopped = true
		t.f()
	}
}

func (t *timer) Stop() bool {
	wasPending := !t.isStopped
	t.isStopped = true
	return wasPending
}

func (p *process) LocalID() session.PeerID { return p.node.peerID }

func (p *process) Join(handler session.Handler) error {
	p.handler = handler
	p.node.simulation.updateConnections()
	return nil
}

func (p *process) Leave() { p.node.simulation.updateConnections() }

// Publish runs the simulation's callbacks, which may kill the process between
// storing a message and sending it.
func (p *process) Publish(data []byte) {
	n, s := p.node, p.node.simulation
	if !p.isAlive() {
		return
	}
	pkt := &packet{data: data, message: s.codec.lookupMessage(data)}
	if pkt.message != nil {
		s.checkSent(n, pkt.message)
		s.OnSend(n, pkt.message)
	} else if p.lastHeartbeat != nil {
		pkt.heartbeat, p.lastHeartbeat = p.lastHeartbeat, nil
		s.OnHeartbeat(n, pkt.heartbeat)
	}
	if p.isAlive() {
		s.broadcast(n, pkt)
	}
}

// StartSync runs the whole exchange in one event, with no delay or loss.
func (p *process) StartSync(id session.PeerID, call *session.SyncCall) {
	p.AfterFunc(0, func() {
		index := slices.IndexFunc(p.peers, func(peer *process) bool { return peer.LocalID() == id })
		if index < 0 {
			call.Finish(session.ErrSyncTimeout)
			return
		}
		call.Finish(p.runSyncCall(p.peers[index], call))
	})
}

func (p *process) runSyncCall(server *process, call *session.SyncCall) error {
	var requestedIDs session.IDList
	err := server.handler.HandleSyncRequest(p.LocalID(), call.Request, func(response session.SyncResponse) (err error) {
		requestedIDs, err = call.HandleResponse(p.hideBlockedIDs(server, call.Request, response))
		return err
	})
	if err != nil || len(requestedIDs) == 0 {
		return err
	}
	s := p.node.simulation
	return server.handler.HandleMessageRequest(requestedIDs, func(wire []byte) error {
		if s.Net.Block != nil && s.Net.Block(must.Get(s.codec.ParseMessage(wire)), p.node) {
			return nil
		}
		return call.HandleMessage(wire)
	})
}

// hideBlockedIDs makes response look as if server did not have the messages
// that [Network.Block] keeps from p. The cursor then stays, so that a later
// response lists them again.
func (p *process) hideBlockedIDs(server *process, request session.SyncRequest, response session.SyncResponse) session.SyncResponse {
	block, table := p.node.simulation.Net.Block, server.node.Table()
	if block == nil || request.From == nil {
		return response
	}
	response.To = *request.From
	response.IDs = slices.DeleteFunc(response.IDs, func(id game.Hash) bool {
		if !p.node.Table().IsMissing(id) {
			return false
		}
		index, _ := table.FindIndex(id)
		return block(must.Get(table.ReadMessage(index)), p.node)
	})
	return response
}

// updateConnections tells each session which peers it has lost or gained. A
// fault closes a connection at once, and its end restores it at once.
func (s *Simulation) updateConnections() {
	for _, n := range s.Nodes {
		if n.IsUp() {
			n.process.updatePeers()
		}
	}
}

func (s *Simulation) updateConnectionsNowAndAfter(delay time.Duration) {
	s.updateConnections()
	s.ScheduleAfter(delay, s.updateConnections)
}

func (p *process) updatePeers() {
	var peers []*process
	for _, other := range p.node.simulation.Nodes {
		if p.node.isRunning() && other.isRunning() && p.node.simulation.isLinked(p.node, other) {
			peers = append(peers, other.process)
		}
	}
	for _, peer := range p.peers {
		if !slices.Contains(peers, peer) {
			p.handler.RemovePeer(peer.LocalID())
		}
	}
	for _, peer := range peers {
		if !slices.Contains(p.peers, peer) {
			p.handler.AddPeer(peer.LocalID())
		}
	}
	p.peers = peers
}
