package sim

import (
	"context"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/session"
)

// A Node is a log, and the process that runs on it while the node is up.
type Node struct {
	Index    int
	Nick     string
	Secret   game.Secret
	IsHonest bool
	// MayLoseSeat permits Err, for a node that may be refused or removed.
	MayLoseSeat bool
	Machine     *game.Machine // its session's; nil while it is down
	Events      []game.Event  // since it last started
	Err         error         // why its session stopped

	simulation *Simulation
	peerID     session.PeerID
	isSeat     bool
	middleware game.OutboxMiddleware
	log        memoryLog
	process    *process // nil while it is down
	hasRun     bool

	clockSkew      time.Duration
	partitionIndex int // of the partition
	suspendEnd     time.Duration
}

// IsUp reports whether the node has a process, which may be suspended.
func (n *Node) IsUp() bool { return n.process != nil }

// Table returns the table of a node that is up.
func (n *Node) Table() *game.Table { return n.Machine.Table() }

// ReadMessage implements [game.MessageStore].
func (n *Node) ReadMessage(index int) ([]byte, error) { return n.log.ReadMessage(index) }

// FindMessage implements [game.MessageStore].
func (n *Node) FindMessage(id game.Hash) (index int, isFound bool, err error) {
	return n.log.FindMessage(id)
}

// Kill simulates a power failure: a random suffix of the unsynced messages is lost.
func (n *Node) Kill() {
	n.stopProcess()
	log := &n.log
	log.truncate(log.syncedCount + n.simulation.Rand.IntN(len(log.messages)-log.syncedCount+1))
}

func (n *Node) stopProcess() {
	p := n.process
	n.process, n.Machine, n.suspendEnd = nil, nil, 0
	if p != nil {
		p.session.Disconnect()
	}
}

// Start runs the node from its log, unless it is up. Every start but the first
// is a restart, after which a seat must sync with another.
func (n *Node) Start() {
	if n.IsUp() {
		return
	}
	table := must.Get(game.NewTable(n.log.messages[0], n.simulation.config.Games))
	for index, m := range n.log.messages {
		table.RestoreMessage(m)
		if restoredIndex, found := table.FindIndex(m.ID); !found || restoredIndex != index {
			n.simulation.Failf("%s's log does not replay in order: message %d has step %+v", n.Nick, index, m.StepID)
		}
	}
	n.startProcess(table, &n.log)
}

// RestartWith restarts the node on table, which must hold exactly the messages
// of its log. The new process reads evicted messages from store.
func (n *Node) RestartWith(table *game.Table, store game.MessageStore) {
	n.stopProcess()
	n.startProcess(table, overlayLog{store, &n.log})
}

// An overlayLog reads from a store, and appends to a node's log.
type overlayLog struct {
	game.MessageStore
	log *memoryLog
}

func (l overlayLog) Append(messages []*game.Message, sync bool) error {
	return l.log.Append(messages, sync)
}

func (n *Node) startProcess(table *game.Table, log session.Log) {
	s, p := n.simulation, &process{node: n}
	p.session = session.New(session.Config{
		Table: table, Transport: p, Clock: p, Codec: s.codec, NewNonce: s.newNonce,
		Hooks: session.Hooks{
			OnAttach:   func(machine *game.Machine) { n.Machine = machine },
			BeforeStep: p.beforeStep, AfterPersist: p.afterPersist, AfterStep: p.afterStep,
		},
	})
	must.Succeed(p.session.Attach(session.Attachment{
		OpenLog: func(*game.Table) (session.Log, error) { return log, nil },
		Secret:  n.Secret, IsSeat: n.isSeat, IsRestart: n.hasRun, Middleware: n.middleware,
	}))
	n.process, n.Events, n.Err, n.hasRun = p, nil, nil, true
	p.session.Start()
	must.Succeed(p.session.Connect())
}

// Copy returns a second node on a copy of this one's log, not yet started.
// No guarantee holds for a seat that runs twice.
func (n *Node) Copy() *Node {
	duplicate := n.simulation.addNode(&Node{
		Nick: n.Nick, Secret: n.Secret, isSeat: n.isSeat, hasRun: true, log: memoryLog{messages: slices.Clone(n.log.messages), syncedCount: len(n.log.messages)},
	})
	n.IsHonest, duplicate.IsHonest = false, false
	return duplicate
}

// SubmitCommand submits command as the user of a node that is up, and steps the node.
func (n *Node) SubmitCommand(command game.Command) error {
	err := n.process.session.SubmitCommand(context.Background(), command)
	n.Step()
	return err
}

// Step steps the node's session at once or, if it is suspended, when it resumes.
func (n *Node) Step() {
	if n.isRunning() {
		n.process.session.Step()
	} else if n.IsUp() {
		n.process.AfterFunc(0, n.Step)
	}
}

func (p *process) beforeStep() {
	if choose := p.node.simulation.config.Choose; choose != nil {
		choose(p.node)
	}
	if n, s := p.node, p.node.simulation; s.config.FreeSeats > 0 && !s.config.IsStartManual && n.Index == 0 && !n.Table().HasRoster() &&
		len(n.Table().Seats()) == s.config.Charter.SeatCount-s.config.FreeSeats {
		_ = n.Machine.SubmitCommand(game.StartEarly{}) // a test that expects a roster fails without one
	}
}

func (p *process) afterPersist(_ *game.Machine, result game.StepResult) {
	for _, m := range result.ToPublish {
		p.node.simulation.codec.encodeMessage(m)
	}
	p.lastHeartbeat = result.Heartbeat
}

func (p *process) afterStep(result game.StepResult) {
	n, s := p.node, p.node.simulation
	if result.Err != nil && p.isAlive() {
		n.Err = result.Err
		if n.IsHonest && !n.MayLoseSeat {
			s.Failf("%s stopped: %v", n.Nick, n.Err)
		}
	}
	for _, e := range result.Events {
		if !p.isAlive() {
			return
		}
		n.Events = append(n.Events, e)
		s.checkEvent(n, e)
		s.OnEvent(n, e)
	}
	if p.isAlive() && n.Machine.HasLeft() {
		n.log.sync()
		n.stopProcess()
		return
	}
	if len(result.ToPublish)+len(result.Events) > 0 && (s.config.Choose != nil || s.config.FreeSeats > 0) {
		p.AfterFunc(0, n.Step) // its user may react to the change
	}
}
