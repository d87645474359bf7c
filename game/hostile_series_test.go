package game_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// stepSeat runs one step of a seat's honest node on the fixture's table, and
// fails the test if that convicts any seat.
func (f *seriesFixture) stepSeat(seat int) game.StepResult {
	f.t.Helper()
	machine := game.NewMachine(f.Table, nil)
	machine.AttachSeat(gametest.DeriveSecret(seat), nil)
	machine.Step(time.Time{}, false)
	result := machine.Step(time.Time{}, true)
	if convictions := f.Table.ListConvictions(f.Table.AllSeats()); len(convictions) > 0 {
		f.t.Fatalf("got convictions %+v, expected none", convictions)
	}
	return result
}

func TestRemovedCallerSignsAValidClose(t *testing.T) {
	f := newSeriesFixture(t, 4)
	f.Send(f.newRemove(1))
	f.Send(f.newDepart(0, 1))
	f.Send(f.newDepart(3, 1))
	f.stepSeat(1)
	if nicks := f.Table.Nicks(f.Table.AllSeats()); !slices.Equal(nicks, []string{"bob", "carol"}) {
		t.Errorf("the roster is %v, expected bob and carol", nicks)
	}
}

func TestOwnerSignsNoCloseAboveTheRosterLimit(t *testing.T) {
	f := newSeriesFixture(t, 1)
	f.sendRosterChain(maxRosterCount)
	f.SendJoin(1, f.NewApplicant(1))
	if result := f.stepSeat(0); slices.ContainsFunc(result.ToPublish, func(m *game.Message) bool { return m.Kind == wire.KindClose }) {
		t.Error("the owner signed a Close")
	}
}

func TestOneKeyCannotGrowTheLogWithoutLimit(t *testing.T) {
	const attemptCount, maxStoredCount = 200, 40
	// sendReturns sends a chain of seat 1's Returns, and calls afterReturn with each.
	sendReturns := func(f *seriesFixture, afterReturn func(*game.Message)) {
		previousID := f.joinIDs[1]
		for index := range uint32(attemptCount) {
			m := signInScope(f.Table.ID(), newReturn(index+1, previousID))
			f.Table.IngestMessage(m)
			afterReturn(m)
			previousID = m.ID
		}
	}
	for name, flood := range map[string]func(*seriesFixture){
		"Returns": func(f *seriesFixture) { sendReturns(f, func(*game.Message) {}) },
		"Returns that invalid Departs reference": func(f *seriesFixture) {
			sendReturns(f, func(m *game.Message) {
				f.Table.IngestMessage(signInScope(f.Table.ID(), gametest.NewMessage(2, game.StepID{Kind: wire.KindDepart}, nil, m.ID)))
			})
		},
		"invalid Follows after the end": func(f *seriesFixture) {
			scope := f.Send(f.newEnd(game.Forced))
			f.sendInScope(scope, newFollow())
			for index := range uint32(attemptCount) {
				f.Table.IngestMessage(signInScope(scope, gametest.NewMessage(0, game.StepID{Kind: wire.KindFollow, Index: index + 1}, nil)))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSeriesFixture(t, 4)
			initialCount := f.Table.MessageCount()
			flood(f)
			if storedCount := f.Table.MessageCount() - initialCount; storedCount > maxStoredCount {
				t.Errorf("the table stored %d messages, expected at most %d", storedCount, maxStoredCount)
			}
		})
	}
}

func TestOneKeyCannotMakeTheOpenerSignAdmitsWithoutLimit(t *testing.T) {
	f := newSeriesLobby(t, newSeriesCharter(), games, 2)
	applicationID := f.joinIDs[1]
	for index := range uint32(100) {
		depart := gametest.NewMessage(1, game.StepID{Kind: wire.KindDepart, Index: index}, wire.Encode(membership.DepartBody{}), applicationID)
		application := f.Sign(newReturn(index+1, applicationID))
		f.Table.IngestMessage(f.Sign(depart))
		f.Table.IngestMessage(application)
		f.stepSeat(0)
		applicationID = application.ID
	}
	if count := f.Table.MessageCount(); count > 80 {
		t.Errorf("the table has %d messages, expected at most 80", count)
	}
}

func TestLogFollowsAForcedCloseWithoutTheOwnersFollow(t *testing.T) {
	f := newSeriesFixture(t, 4)
	closeID := f.Send(f.newClose(game.Forced, 0, 1))
	f.sendInScope(closeID, newVote(1, 1))
	if result := f.auditTable(); len(result.Changes) != 1 || result.Table.MessageCount() != f.Table.MessageCount() {
		t.Errorf("the audit has changes %+v and reason %q, expected the forced successor and every message", result.Changes, result.Reason)
	}
}

func TestForcedEndCannotCompleteATruncatedTranscript(t *testing.T) {
	charter := newCharter(3)
	charter.RoundCount = 2
	opener := runToCompletion(t, sim.New(sim.Config{Charter: charter, Games: games, Callers: 1})).Nodes[0]
	messages := opener.Table().Messages()
	f := &seriesFixture{Fixture: &gametest.Fixture{Table: must.Get(game.NewTable(messages[0], games))}, t: t}
	f.Table.RestoreMessages(slices.DeleteFunc(messages, func(m *game.Message) bool { return m.Round > 1 }))
	f.joinIDs = []game.Hash{f.Table.Seats()[0].ApplicationID()}
	end := opener.Secret.Sign(f.Table.Scope(), f.newEnd(game.Forced).UnsignedMessage)
	f.Table.RestoreMessages([]*game.Message{end, opener.Secret.Sign(end.ID, newFollow().UnsignedMessage)})
	if result := f.auditTable(); result.Status != game.AuditIncomplete || !strings.Contains(result.Reason, "after round 1 without a majority") {
		t.Errorf("the audit is %s (%s), expected incomplete because of the forced end", result.Status, result.Reason)
	}
}
