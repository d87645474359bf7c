package game_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// These tests are independent of the game, and use bingo.
var games = game.Catalog{bingo.Name: bingo.Open}

func newCharter(seatCount int) game.Charter {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Play: true, Tickets: 1}
	return game.Charter{
		Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings),
		SeatCount: seatCount, RoundCount: 1, MessageTimeout: time.Second, CallerTimeout: time.Minute,
	}
}

func newSimulation(seatCount int, cheats map[int]game.OutboxMiddleware) *sim.Simulation {
	return sim.New(sim.Config{Charter: newCharter(seatCount), Games: games, Callers: 1, Watchers: 1, Cheats: cheats})
}

func runToCompletion(t testing.TB, w *sim.Simulation) *sim.Simulation {
	t.Helper()
	if err := w.Run(time.Hour, w.IsDone); err != nil || !w.IsDone() {
		t.Fatalf("the game did not end: %v", err)
	}
	return w
}

func auditTranscript(file []byte) game.AuditResult {
	return must.Get(game.Audit(bytes.NewReader(file), games))
}

// A lobbyFixture is the table of the opener, alice, before its Roster.
type lobbyFixture struct {
	*game.Table
	charter   *game.Message
	opener    *game.Machine
	joinCount int
}

var openerSecret = game.Secret{0xa1}

func newLobbyFixture(c game.Charter, opener identity.Signer) *lobbyFixture {
	if len(c.Callers) == 0 {
		c.Callers = []identity.Fingerprint{opener.Certificate().Fingerprint()}
	}
	l := &lobbyFixture{charter: must.Get(c.Sign(openerSecret))}
	l.Table = must.Get(game.NewTable(l.charter, games))
	l.RestoreMessage(must.Get(l.SignJoin(game.Applicant{Card: opener, Nick: "alice"}, openerSecret)))
	l.opener = game.NewMachine(l.Table, nil)
	l.opener.AttachSeat(openerSecret, nil)
	l.opener.Step(time.Time{}, true)
	return l
}

// requestSeat sends a Join for card c and nick to the opener. It returns the error that the
// applicant's own node then reports.
func (l *lobbyFixture) requestSeat(c identity.Signer, nick string) error {
	l.joinCount++
	secret := game.Secret{1, byte(l.joinCount), byte(l.joinCount >> 8)}
	applicantTable := must.Get(game.NewTable(l.charter, games))
	join, err := applicantTable.SignJoin(game.Applicant{Card: c, Nick: nick}, secret)
	if err != nil {
		return err
	}
	applicantTable.RestoreMessage(join)
	machine := game.NewMachine(applicantTable, nil)
	machine.AttachSeat(secret, nil)
	l.opener.ReceiveMessage(join)
	l.opener.Step(time.Time{}, true)
	for _, m := range l.Messages() {
		machine.ReceiveMessage(m)
	}
	result := machine.Step(time.Time{}, true)
	return machine.Step(result.NextStepTime, true).Err // a refused node first publishes its Depart
}
