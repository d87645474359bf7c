package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
)

// A Strategy makes the choices that the protocol leaves to one seat.
type Strategy interface {
	// ChooseAgenda returns the agenda of the seat's first Begin in a round, and
	// whether to send it now. wait identifies the step, for timers. If isForced,
	// a certificate already fixes the round's value, so no deal will be made: any
	// valid agenda serves, and isDue is ignored.
	ChooseAgenda(wait game.Wait, isForced bool) (agenda Agenda, isDue bool)
	// BuildPrivateData returns the seat's [Commit.PrivateData] for a Begin, or
	// nil. The data is published, so the game must encrypt it.
	BuildPrivateData(beginID game.Hash) []byte
}

// A Player is an honest seat in one round. Its state can be derived again from
// its secret and the message set, so a restart resets only its timers.
type Player struct {
	context  *game.PlayerContext
	round    *Round
	builder  Builder
	strategy Strategy

	shareKey       *deck.SecretKey
	sharesByCommit map[*commit]*deck.KeyShare // nil for an invalid share
	keyShares      map[*Deal]*deck.KeyShare
	stepCounts     map[int]int // the most steps that a ballot has completed, by its number of seats
	audience       audience
}

// NewPlayer returns the honest player for the seat of context.
func (r *Round) NewPlayer(context *game.PlayerContext, strategy Strategy) *Player {
	return &Player{
		context: context, round: r, builder: r.NewBuilder(context.Seat, context.Secret), strategy: strategy,
		shareKey:       context.Secret.ShareKey(),
		sharesByCommit: map[*commit]*deck.KeyShare{},
		keyShares:      map[*Deal]*deck.KeyShare{},
		stepCounts:     map[int]int{},
		audience:       audience{nonces: map[game.Hash]game.Hash{}},
	}
}

// SendDueMessages sends the seat's due messages. The game calls it from
// [game.Player.SendDueMessages] while it has no final deal to play.
func (p *Player) SendDueMessages() {
	p.audience.request = AudienceRequest{}
	p.confirmCertifiedStarts() // also after Leave or the end of the table, which a final deal overrides
	if p.round.isUndecided() {
		p.sealDeals()
		p.promiseIfDue()
		p.acceptIfSafe()
	}
	if p.round.isUndecided() {
		p.advanceStage(p.round.computeStage())
	}
}

func (r *Round) isUndecided() bool {
	return len(r.finalDeals) == 0 && !r.isEnded && !r.HasMajorityLeft()
}

// advanceStage sends the seat's message for s, and runs the timers for the other seats' messages.
func (p *Player) advanceStage(s stage) {
	r, seat := p.round, p.context.Seat
	wait, isPending := r.buildWait(s), s.pendingSeats.Has(seat)
	switch s.phase {
	case phaseAborting:
		p.context.SendOnce(p.builder.BuildLeave())
		return
	case phaseElecting:
		p.context.VoteToReplaceCaller()
	case phaseBeginning:
		if isPending {
			p.beginIfDue(wait)
		}
	case phaseContested, phaseFaultyDealer, phaseExcessPhoneDeal:
		if !r.lookupReports(s.begin.Number).authors.Has(seat) && (s.phase != phaseContested || p.isOverdue(wait, 0)) {
			p.sendLate(s.begin, 0, 0)
		}
	case phaseCommitting, phaseShuffling:
		p.advanceDeal(s)
	case phaseCutting:
		if isPending {
			p.sendCutIfRolled(s.begin)
		}
	case phaseStarting:
		if isPending {
			p.startIfDue(s.begin)
		}
	}
	p.reportFaults(s, wait)
}

// beginIfDue opens the next ballot. Unless a Close is proposed, it repeats the agenda of the seat's own last
// ballot immediately, and never adopts that of another caller.
func (p *Player) beginIfDue(wait game.Wait) {
	if p.isAwaitingClose() {
		return
	}
	if closing := p.round.selectClosing(p.context.Seat); closing != nil {
		p.context.SendOnce(p.builder.BuildBegin(Agenda{IsEnd: true, CloseID: closing.ID}))
		return
	}
	for _, b := range slices.Backward(p.round.sortedBegins) {
		if b.Caller == p.context.Seat && b.CloseID == (game.Hash{}) {
			p.context.SendOnce(p.builder.BuildBegin(b.Agenda))
			return
		}
	}
	isForced := len(p.round.certifiedStarts) > 0
	agenda, isDue := p.strategy.ChooseAgenda(wait, isForced)
	if isDue || isForced {
		p.context.SendOnce(p.builder.BuildBegin(agenda))
	}
}

// hasSent reports whether the seat has sent its message for a step of this round.
func (p *Player) hasSent(kind game.Kind, ballot uint32, index int) bool {
	return p.context.HasSent(p.round.newStepID(kind, ballot, index))
}
