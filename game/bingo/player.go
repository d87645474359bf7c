package bingo

import (
	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A player is an honest seat. Except for its host's commands, its state can be
// derived again from its secret and the message set, so a restart resets only its timers.
type player struct {
	*game.PlayerContext
	game    *Game
	host    host
	backups *backupSender

	// These are reset for each round.
	*round
	dealer         *dealing.Player
	handedOverKeys map[handedOverKey]*deck.KeyShare // nil for an invalid one
	request        annotationRequest
	rotation       shareRotation
	lastCalledBall int  // the highest that a seat called while it was the caller
	isSelfPaced    bool // the caller is silent, so the seat opens balls without Calls
}

// NewPlayer implements [game.Rules].
func (g *Game) NewPlayer(context *game.PlayerContext) game.Player {
	return &player{PlayerContext: context, game: g, host: g.newHost(), backups: &backupSender{context: context, game: g}}
}

// enterRound resets the player's state if number is not the round that it is playing.
func (p *player) enterRound(number int) {
	if r := p.game.lookupRound(number); r != p.round {
		*p = player{
			PlayerContext: p.PlayerContext, game: p.game, host: p.host, backups: p.backups, round: r,
			dealer: r.dealing.NewPlayer(p.PlayerContext, p), handedOverKeys: map[handedOverKey]*deck.KeyShare{},
		}
	}
}

// SendDueMessages implements [game.Player].
func (p *player) SendDueMessages(number int) {
	p.enterRound(number)
	p.pollCallInterval()
	p.backups.sendIfDue(p.number)
	switch d := p.findActiveDraw(); {
	case d == nil:
		p.dealer.SetHasAudience(p.host.hasAudience)
		p.dealer.SendDueMessages()
	case p.isOver(d):
		p.concludeDraw(d)
	case p.hasAwards():
		p.advanceHostedDraw(d)
	default:
		p.drawBall(d)
	}
}

// ChooseAgenda implements [dealing.Strategy]. A first ballot waits for the
// host's request, or else for the delay between rounds.
func (p *player) ChooseAgenda(wait game.Wait, isForced bool) (agenda dealing.Agenda, isDue bool) {
	if p.isHosting() && !isForced {
		prizes, isEnd, isRequested := p.pollRoundRequest()
		return newAgenda(prizes, isEnd), isRequested
	}
	isDue = isForced || p.HasTimerExpired(game.Timer{Label: "interval", Step: wait.Step}, p.computeBeginDelay())
	return newAgenda(DefaultPrizes(p.settings.Format.Style), false), isDue
}

// concludeDraw sends the seat's KeyShares and Winner, and reports the seats whose Winner is overdue.
func (p *player) concludeDraw(d *draw) {
	// A Winner from several rounds ago would only make every node reload that round.
	laterRounds := p.game.rounds[int(p.number)-p.table.FirstRound()+1:]
	isStale := len(laterRounds) > 1 || (len(laterRounds) == 1 && len(laterRounds[0].finalDraws) > 0)
	if p.needsKey(d) && (!isStale || !d.hasSecretKey()) {
		p.sendKeyShares(d)
	}
	if !isStale && !p.HasSent(p.newStepID(KindWinner, d.Ballot().Number, 0)) {
		p.SendOnce(p.buildWinner(d))
	}
	p.dealer.ReportOverdueSeats(p.buildClaimWait(d), p.winnerStep())
}
