package bingo

import (
	"cmp"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// A HostMode is who operates a seat while it is the caller of a hosted table.
type HostMode int

// The host modes.
const (
	NoHost        HostMode = iota // the seat calls at the charter's pace, as at a table that is not hosted
	ManualHost                    // a person starts rounds and calls balls
	AutomaticHost                 // the seat does both, one call interval apart
)

// HostState is what the host at a seat may do, and has requested.
type HostState struct {
	IsCaller         bool // the seat is the caller of a hosted table
	NextRound        int  // the round that can be started, or 0
	IsPending        bool // a command has not been executed yet
	IsAutoCallActive bool

	// LastCommittedRound is the last round for which the seat may have committed
	// to its guests' tickets.
	LastCommittedRound int
}

// A host holds the commands that a player has accepted. It lasts across rounds.
// Nothing of it is stored, so calling is paused after a restart.
type host struct {
	mode         HostMode
	callInterval time.Duration
	guestTickets TicketSource // nil for none
	holdsWinners bool
	hasAudience  bool

	request            hostRequest
	isAutoCallEnabled  bool
	wonPrizeCount      int    // in the round, when auto-call was enabled
	intervalCount      uint32 // call intervals started so far; it identifies the timer
	lastCommittedRound int
}

// A hostRequest is how far the host lets the table go. The zero value is a pause.
type hostRequest struct {
	round     int     // the round that may be played; one that has begun is always dealt
	prizes    []Prize // nil for the default prizes
	ballCount int     // of that round that may be called
	isEnd     bool    // play no round that has not begun
}

func (g *Game) newHost() host {
	return host{callInterval: g.settings.Pace, lastCommittedRound: g.findLastBegunRound()}
}

// submitCallerCommand validates and applies a command that needs the caller's role.
func (h *host) submitCallerCommand(s *State, command game.Command) error {
	if !s.Host.IsCaller || h.mode != ManualHost {
		return ErrNotHost
	}
	latest := s.LatestRound
	switch c := command.(type) {
	case StartRound:
		if err := c.Validate(s); err != nil {
			return err
		}
		h.request, h.isAutoCallEnabled = hostRequest{round: c.Round, prizes: slices.Clone(c.Prizes)}, false
		if cmp.Or(c.Format, s.Settings.Format) != s.Settings.Format {
			h.request = hostRequest{} // the machine submits c again to the next roster's player
		}
	case EndTable:
		if err := c.Validate(s); err != nil {
			return err
		}
		h.request, h.isAutoCallEnabled = hostRequest{isEnd: true}, false
	case CallBall:
		if latest.Phase == PhasePlaying && !latest.IsHeld && c.Round == latest.Round && c.Ball == len(latest.Balls)+1 {
			h.requestBall(c.Round, c.Ball)
		}
	case SetAutoCall:
		if latest.Phase != PhasePlaying {
			return nil
		}
		if h.request.round != latest.Round { // another node began this round
			h.request = hostRequest{round: latest.Round}
		}
		h.isAutoCallEnabled, h.wonPrizeCount = c.IsEnabled, latest.countWonPrizes()
	}
	return nil
}

func (h *host) requestBall(round, ball int) {
	h.request = hostRequest{round: round, ballCount: ball}
	h.restartCallInterval()
}

func (h *host) restartCallInterval() { h.intervalCount++ }

func (h *host) isBallRequested(round, ball int) bool {
	return h.request.round == round && h.request.ballCount >= ball
}

// isAutoCallActive reports whether the timer calls the balls of a round that is
// being played, in which wonPrizeCount prizes have been won.
func (h *host) isAutoCallActive(round, wonPrizeCount int) bool {
	return h.mode == AutomaticHost || (h.isAutoCallEnabled && h.request.round == round && h.wonPrizeCount == wonPrizeCount)
}

// addRequests completes s.Host with what the host has requested.
func (h *host) addRequests(s *State) {
	latest := s.LatestRound
	isPlaying := latest.Phase == PhasePlaying && !latest.IsHeld
	isBallPending := isPlaying && h.isBallRequested(latest.Round, len(latest.Balls)+1)
	s.Host.IsPending = !s.IsOver && (h.request.isEnd || h.request.round > latest.Round || isBallPending)
	s.Host.IsAutoCallActive = isPlaying && h.isAutoCallActive(latest.Round, latest.countWonPrizes())
	s.Host.LastCommittedRound = h.lastCommittedRound
}

// isHosting reports whether the host decides when this seat acts as the caller.
func (p *player) isHosting() bool { return p.host.mode != NoHost && p.game.settings.Hosted }

// pollCallInterval reports whether the call interval has elapsed. Every step
// must call it, because the machine drops a timer that a step does not query.
func (p *player) pollCallInterval() bool {
	return p.host.intervalCount == 0 || p.HasTimerExpired(game.Timer{Label: "call interval", Term: p.host.intervalCount}, p.host.callInterval)
}

// pollBallRequest reports whether the host has requested a ball of d, after
// requesting it if an automatic call is due.
func (p *player) pollBallRequest(d *draw, ball int) bool {
	h, round, wonPrizeCount := &p.host, int(p.number), countSettledAwards(p.computeAwards(d))
	if !h.isBallRequested(round, ball) && h.isAutoCallActive(round, wonPrizeCount) && p.pollCallInterval() {
		h.requestBall(round, ball)
		p.pollCallInterval() // starts the timer
	}
	return h.isBallRequested(round, ball)
}

// pollRoundRequest returns what the host has requested for the player's round:
// its prizes, or the end of the table. isRequested is false during a pause.
func (p *player) pollRoundRequest() (prizes []Prize, isEnd, isRequested bool) {
	h, round := &p.host, int(p.number)
	if h.mode == AutomaticHost && h.request.round != round && p.pollCallInterval() {
		h.request = hostRequest{round: round}
	}
	switch {
	case h.request.isEnd:
		return nil, true, true
	case h.request.prizes == nil:
		return DefaultPrizes(p.game.settings.Format.Style), false, h.request.round == round
	default:
		return h.request.prizes, false, h.request.round == round
	}
}
