package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A State is a bingo table as one node sees it. It must not be modified.
type State struct {
	Settings Settings
	SeatNick string // empty for a watcher

	// CurrentRound is the viewpoint's round, which may not have begun.
	CurrentRound *RoundState
	// LatestRound is the last round that has begun, so a result stays in it until
	// the next deal. Before the first deal its Round is 0.
	LatestRound *RoundState
	// PastResults are those of the rounds before LatestRound, from round 1. An
	// element keeps its address for as long as its content is unchanged.
	PastResults []*Result

	IsOver   bool // no round will follow
	IsEnding bool // the caller has proposed the end, and a majority has yet to accept it
	Host     HostState
	Custody  Custody
	// PhoneRequest is what the seat needs from its guests' phones now, or nil.
	PhoneRequest *PhoneRequest

	CheckingSeatCount int // seats that verify the draw and hold its key shares
}

// GameName implements [game.State].
func (*State) GameName() string { return Name }

// A Phase is how far a round has come.
type Phase string

// The phases of a round.
const (
	PhaseWaiting Phase = "waiting" // it has not begun
	PhaseDealing Phase = "dealing"
	PhasePlaying Phase = "playing"
	PhaseOver    Phase = "over" // it is finished, void or forked
)

// A DealStep is the step of the deal that a round is waiting for.
type DealStep int

// The steps of a deal, in order.
const (
	NoDealStep DealStep = iota // the deal is final, or is being abandoned
	DealStepBegin
	DealStepKeys
	DealStepShuffles
	DealStepSeals
	DealStepAgreement
)

// A RoundState is the public state of one round. It has only revealed balls.
type RoundState struct {
	Result
	Format   ticket.Format // which may differ from the next round's
	Phase    Phase
	DealStep DealStep
	Balls    []int
	Draw     ticket.Draw // Balls, indexed by number

	// OpenPrize is the first prize that is not won, or the last if all are.
	OpenPrize Prize
	Tickets   []TicketState  // empty until the deal is final
	Holdings  map[string]int // tickets that each seat has committed to, by nick

	Cut CutState
	// IsHeld means that the round is being played, needs no further ball, and waits to be closed.
	IsHeld bool

	dealHash game.Hash
}

// OpenPrizeIndex returns the index in Prizes of the prize that is being played
// for, or -1 if there is none or the round is over.
func (s *RoundState) OpenPrizeIndex() int {
	if s.Phase == PhaseOver {
		return -1
	}
	return s.findOpenPrizeIndex()
}

// ListLastBallPrizeIndexes returns the indexes in Prizes of those that were won
// on the last ball.
func (s *RoundState) ListLastBallPrizeIndexes() []int {
	indexes := []int{}
	for index, prize := range s.Prizes {
		if prize.Ball != 0 && prize.Ball == len(s.Balls) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// A TicketState is a ticket of a final deal.
type TicketState struct {
	Ticket
	IsOwn        bool // it is the viewpoint's own, and not a guest's
	MissingCount int  // numbers to go for [RoundState.OpenPrize]
}

// BuildState implements [game.Rules].
func (g *Game) BuildState(viewpoint game.Viewpoint) game.State { return g.buildState(viewpoint) }

func (g *Game) buildState(viewpoint game.Viewpoint) *State {
	t := g.table
	s := &State{Settings: g.settings, CheckingSeatCount: g.countCheckingSeats(), IsOver: viewpoint.IsOver, IsEnding: g.isEnding()}
	if viewpoint.IsSeated {
		s.SeatNick = t.Seats()[viewpoint.Seat].Nick
		s.Host.IsCaller = g.settings.Hosted && t.RoleOf(viewpoint.Seat) == game.RoleCaller
	}
	g.cache.update(g, s, viewpoint, g.findLastBegunRound())
	if phase := s.LatestRound.Phase; !s.IsOver && (phase == PhaseWaiting || phase == PhaseOver) {
		s.Host.NextRound = s.LatestRound.Round + 1
	}
	switch p := viewpoint.Player.(type) {
	case *player:
		p.host.addRequests(s)
		s.Custody = p.predictCustody()
		s.PhoneRequest = p.buildPhoneRequest()
	case *seatingPlayer:
		s.Custody = g.computeCustody(p.context.Secret, g.findAvailableSeats())
	}
	return s
}

// findLastBegunRound returns the last round that has begun, or 0.
func (g *Game) findLastBegunRound() int {
	if !g.table.HasRoster() {
		return 0
	}
	round := g.LastRound()
	if !g.HasBegun(round) && g.ComputeProgress(round).Status == game.Unfinished {
		return round - 1
	}
	return round
}

// buildRoundState describes a round, which may be 0, to the seat seatNick.
// previous is an earlier state of that round for the same seat, or nil.
func (g *Game) buildRoundState(viewpoint game.Viewpoint, round int, seatNick string, previous *RoundState) *RoundState {
	s := &RoundState{
		Round: round, Status: game.Unfinished, Format: g.settings.Format, Phase: PhaseWaiting, DealStep: DealStepBegin,
		Balls: []int{}, Draw: ticket.NewDraw(g.settings.Format.Deck, nil), Holdings: map[string]int{},
	}
	if round == 0 || !g.table.HasRoster() {
		return s
	}
	verdict, progress := viewpoint.BuildReport(round).(*Verdict), g.ComputeProgress(round)
	offered, isDealt := findOfferedPrizes(progress.Events)
	s.Result, s.Holdings, s.dealHash = buildResult(verdict, offered, seatNick), g.CountCommittedTickets(round), verdict.ResultHash
	s.Balls = verdict.ListCalledBalls()
	s.Draw = ticket.NewDraw(g.settings.Format.Deck, s.Balls)
	s.DealStep, s.OpenPrize = findDealStep(progress.Wait.Step.Kind), s.findOpenPrize()
	s.Cut = g.lookupRound(round).buildCutState(verdict)
	switch {
	case verdict.Status == game.Finished && viewpoint.ComputeProgress(round).Status == game.Unfinished:
		s.Phase, s.IsHeld = PhasePlaying, !hasPendingAward(verdict.Awards)
	case verdict.Status != game.Unfinished:
		s.Phase = PhaseOver
	case isDealt:
		s.Phase = PhasePlaying
	case g.HasBegun(round):
		s.Phase = PhaseDealing
	}
	if previous != nil && previous.dealHash == s.dealHash && previous.countWonPrizes() == s.countWonPrizes() && len(previous.Balls) <= len(s.Balls) {
		s.Tickets = s.updateTicketStates(previous.Tickets, s.Balls[len(previous.Balls):])
	} else {
		s.Tickets = s.buildTicketStates(verdict.Tickets, seatNick)
	}
	return s
}

// updateTicketStates returns previous after newBalls, for the same open prize. A
// deal can have thousands of tickets, so it recounts only those with a new mark.
func (s *RoundState) updateTicketStates(previous []TicketState, newBalls []int) []TicketState {
	if len(newBalls) == 0 {
		return previous
	}
	states := slices.Clone(previous)
	for index, t := range states {
		if slices.ContainsFunc(newBalls, func(number int) bool { return slices.Contains(t.Numbers, number) }) {
			states[index].MissingCount = t.Numbers.CountMissing(s.OpenPrize.Pattern, s.Draw)
		}
	}
	return states
}

func (s *RoundState) buildTicketStates(tickets []Ticket, seatNick string) []TicketState {
	states := make([]TicketState, len(tickets))
	for index, t := range tickets {
		states[index] = TicketState{t, t.Seat == seatNick && t.Guest == "", t.Numbers.CountMissing(s.OpenPrize.Pattern, s.Draw)}
	}
	return states
}

// findOfferedPrizes returns the prizes in a round's events, and whether the
// round has been dealt.
func findOfferedPrizes(events []game.Event) (prizes []Prize, isDealt bool) {
	for _, event := range events {
		switch event := event.(type) {
		case Began:
			prizes = event.Prizes
		case Dealt:
			prizes, isDealt = event.Prizes, true
		}
	}
	return prizes, isDealt
}

// findDealStep returns the step in which a message of the awaited kind is sent.
func findDealStep(awaited game.Kind) DealStep {
	if awaited == dealing.KindCut {
		return DealStepSeals
	}
	lastKinds := []game.Kind{dealing.KindPromise, dealing.KindComplaint, dealing.KindShuffle, dealing.KindSeal, dealing.KindAccept} // by step
	return DealStepBegin + DealStep(slices.IndexFunc(lastKinds, func(last game.Kind) bool { return awaited <= last }))
}
