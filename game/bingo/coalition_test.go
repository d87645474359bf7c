package bingo_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// A networkMode selects the network faults of the honest seats in a coalition schedule.
type networkMode int

const (
	timelyNetwork networkMode = iota // none
	linkOutages                      // every link is down at once, a few times
	staleRestart                     // a seat restarts from a log that has lost its tail
	mixedFaults                      // partitions, cut links, suspends, power cuts, loss and delay
)

const (
	// coalitionCallerTimeout exceeds the longest time for which Byzantine callers can delay an honest one.
	coalitionCallerTimeout = 150 * messageTimeout
	maxLostMessages        = 10
	// faultPeriod is how long the network has faults.
	faultPeriod = 20 * messageTimeout
)

var timelyLinks = sim.Network{Delay: 20 * time.Millisecond}

// A coalitionRun is one schedule with a Byzantine minority.
type coalitionRun struct {
	*testTable
	coalition *sim.Coalition
	members   game.SeatSet
	mode      networkMode
	hosts     []*plannedHost // by seat
	history
}

// A plannedHost plays its planned rounds for prizes in its own name, then ends the table.
type plannedHost struct {
	award         string
	plannedRounds int
	isPaused      bool
}

func (d *plannedHost) submitCommands(m *game.Machine) {
	g := m.Table().Rules().(*bingo.Game)
	round, format := g.LastRound(), g.Settings().Format
	if !g.Settings().Hosted {
		return
	}
	host := scriptedHost{plan: hostPlan{round: round, prizes: []bingo.Prize{{Pattern: format.Style.Patterns()[0], Award: d.award}}, ballCount: format.Deck}}
	if round > d.plannedRounds && !g.HasBegun(round) {
		host.plan = hostPlan{isEnd: !d.isPaused}
	}
	host.submitCommands(m)
}

func newCoalitionRun(seed uint64, cutMethod dealing.CutMethod) (*coalitionRun, *rand.Rand) {
	rng := rand.New(rand.NewPCG(seed, 2))
	s := tableSetup{
		seed: seed, seatCount: sim.Pick(rng, 3, 3, 3, 4, 5, 5, 5), callerCount: sim.Pick(rng, 1, 2, 2, 3), roundCount: sim.Pick(rng, 1, 1, 1, 2),
		pace: sim.Pick(rng, 0, 0, messageTimeout/10), isHosted: rng.IntN(5) == 0, callerTimeout: coalitionCallerTimeout, cutMethod: cutMethod,
	}
	run := &coalitionRun{mode: sim.Pick(rng, timelyNetwork, timelyNetwork, timelyNetwork, linkOutages, staleRestart, mixedFaults, mixedFaults, mixedFaults)}
	plannedRounds := s.roundCount
	if s.isHosted {
		s.roundCount++
	}
	s.beforeStep = func(n *sim.Node) {
		run.hosts[n.Index].submitCommands(n.Machine)
		run.checkFinishedRounds(n)
	}
	run.testTable = newTable(s)
	run.room.silenceAtRandom(0.15)
	run.MayFork, run.Net = true, timelyLinks // checkFinishedRounds knows when a fork is possible

	seats := rng.Perm(s.seatCount)[:(s.seatCount-1)/2]
	if rng.IntN(2) == 0 && seats[len(seats)-1] != 0 {
		seats[0] = 0 // the first caller has the most attacks
	}
	for _, seat := range seats {
		run.members |= game.NewSeatSet(seat)
	}
	victims := (game.NewSeatSet(s.seatCount) - 1) &^ run.members &^ game.SeatSet(rng.Uint64()&rng.Uint64())
	run.coalition = run.NewCoalition(sim.CoalitionConfig{
		Seats: seats, Kinds: bingo.ListForgeableKinds(cutMethod), OnSign: run.checkSigned,
		BeforeStep:    (&plannedHost{award: "forged", plannedRounds: plannedRounds}).submitCommands,
		DecisiveKinds: []game.Kind{dealing.KindSeal, dealing.KindStart, dealing.KindStart, dealing.KindAccept},
		Forge: func(t *game.Table, round int, member *sim.Node, kind game.Kind, rng *rand.Rand) (game.UnsignedMessage, bool) {
			seat, _ := t.SeatOf(member.Secret.ID())
			return bingo.Forger{Table: t, Round: round, Seat: seat, Secret: member.Secret, Rand: rng, Victims: run.translateSeats(t.TableView, victims)}.ForgeMessage(kind)
		},
	})
	for seat := range s.seatCount {
		run.hosts = append(run.hosts, &plannedHost{award: sim.FormatNick(seat), plannedRounds: plannedRounds, isPaused: true})
	}
	run.attachChecks()
	return run, rng
}

// translateSeats returns the seats in roster of the nodes with the given indexes.
func (run *coalitionRun) translateSeats(roster *game.TableView, nodeIndexes game.SeatSet) (seats game.SeatSet) {
	for index := range nodeIndexes.All() {
		if seat, isSeated := roster.SeatOf(run.Nodes[index].Secret.ID()); isSeated {
			seats |= game.NewSeatSet(seat)
		}
	}
	return seats
}

// hasLostHonestMajority reports whether honest seats that were out of contact have
// been dropped, leaving a roster for which the guarantees promise nothing.
func (run *coalitionRun) hasLostHonestMajority() bool {
	t := run.coalition.Table
	return slices.ContainsFunc(t.Messages(), func(m *game.Message) bool {
		roster := t.LookupRoster(m.ID)
		return roster != nil && run.mode == mixedFaults && !roster.IsMajority(roster.AllSeats()&^run.translateSeats(roster, run.members))
	})
}

func (run *coalitionRun) listHonestNodes() (nodes []*sim.Node) {
	for _, n := range run.Nodes {
		if !run.members.Has(n.Index) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// runCoalitionSchedule plays one seed, and returns the first broken guarantee.
func runCoalitionSchedule(seed uint64, cutMethod dealing.CutMethod) error {
	run, rng := newCoalitionRun(seed, cutMethod)
	phases := []func() error{
		func() error { return run.runFaultPeriod(rng) },
		run.runUntilVerdicts,
		run.attackAfterVerdicts,
		run.checkConvergence,
		run.checkLiveness,
		run.checkTamperedTranscripts,
	}
	for _, phase := range phases {
		if err := phase(); err != nil && !run.hasLostHonestMajority() {
			return fmt.Errorf("%w\n%d seats, %d callers, coalition %#b, network mode %d, hosted: %t", err, run.seatCount, run.callerCount, run.members, run.mode, run.isHosted)
		}
	}
	return nil
}

// runFaultPeriod injects faults as honest messages are sent, then repairs everything.
func (run *coalitionRun) runFaultPeriod(rng *rand.Rand) error {
	faultCount := map[networkMode]int{linkOutages: 1 + rng.IntN(2), staleRestart: 1, mixedFaults: 1 + rng.IntN(5)}[run.mode]
	if run.mode == mixedFaults {
		run.Net = sim.Network{Delay: sim.Pick(rng, time.Millisecond, messageTimeout/50, messageTimeout/5, 2*messageTimeout), Loss: sim.Pick(rng, 0, 0, 0.3)}
	}
	run.onSend = func(sender *sim.Node, m *game.Message) {
		if faultCount > 0 && m.Round > 0 && rng.IntN(8) == 0 {
			faultCount--
			run.injectFault(rng, sender)
		}
	}
	if err := run.Run(faultPeriod, run.IsDone); err != nil {
		return err
	}
	run.Net, run.onSend = timelyLinks, func(*sim.Node, *game.Message) {}
	err := run.Run(max(0, run.repairTime-run.Elapsed()), nil)
	for _, n := range run.listHonestNodes() {
		run.hosts[n.Index].isPaused = false
		n.Step()
	}
	return err
}

func (run *coalitionRun) injectFault(rng *rand.Rand, sender *sim.Node) {
	duration := messageTimeout + time.Duration(rng.Int64N(int64(4*messageTimeout)))
	honest := run.listHonestNodes()
	victim := sim.Pick(rng, sender, sim.Pick(rng, honest...))
	run.repairTime = max(run.repairTime, run.Elapsed()+duration)
	switch run.mode {
	case linkOutages:
		run.StartOutage(duration)
	case staleRestart:
		run.ScheduleAfter(messageTimeout/10, func() { victim.KillWithStaleLog(maxLostMessages); run.ScheduleAfter(messageTimeout/10, victim.Start) })
	default:
		sim.Pick(rng,
			func() { run.StartOutage(duration) },
			func() { victim.Suspend(duration) },
			func() {
				run.CutLink(victim.Index, sim.Pick(rng, honest...).Index)
				run.ScheduleAfter(duration, run.RestoreLinks)
			},
			func() { suspendAllExcept(victim, honest, duration) },
			func() { suspendAllExcept(victim, honest, duration) },
			func() { run.Partition(victim.Index); run.ScheduleAfter(duration, func() { run.Partition() }) },
			func() { victim.Kill(); run.ScheduleAfter(duration, victim.Start) },
		)()
	}
}

// suspendAllExcept leaves one honest seat alone with the coalition.
func suspendAllExcept(survivor *sim.Node, nodes []*sim.Node, duration time.Duration) {
	for _, n := range nodes {
		if n != survivor {
			n.Suspend(duration)
		}
	}
}

// runUntilVerdicts checks that every round ends, whatever the coalition does.
func (run *coalitionRun) runUntilVerdicts() error {
	if run.isHosted {
		// A Byzantine host may take the caller timeout for each round and each ball.
		if err := run.Run(2*coalitionCallerTimeout, run.IsDone); err != nil || run.IsDone() {
			return err
		}
		run.coalition.Silence()
		return run.Run(time.Duration(2*run.roundCount)*coalitionCallerTimeout, run.IsDone)
	}
	for range run.roundCount {
		round := run.listHonestNodes()[0].Machine.Round()
		isOver := func() bool { return run.IsDone() || run.listHonestNodes()[0].Machine.Round() > round }
		if err := run.Run(coalitionCallerTimeout+30*messageTimeout, isOver); err != nil {
			return err
		}
		if !isOver() {
			return fmt.Errorf("liveness: round %d outlasts the caller timeout: %s", round, run.listHonestNodes()[0].Table().DescribeWait(round))
		}
	}
	return nil
}

// attackAfterVerdicts has the coalition sign everything again, knowing the results.
func (run *coalitionRun) attackAfterVerdicts() error {
	run.coalition.ForgeEveryKind()
	if err := run.Run(3*messageTimeout, nil); err != nil {
		return err
	}
	run.coalition.Silence()
	if err := run.Run(8*messageTimeout, nil); err != nil {
		return err
	}
	return run.Run(time.Duration(run.roundCount)*(coalitionCallerTimeout+30*messageTimeout), run.IsDone)
}
