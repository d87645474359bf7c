package game_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// signOtherRoster returns a Roster that references an Admit which no node holds.
func signOtherRoster(opener *sim.Node, index int) *game.Message {
	opener.IsHonest = false
	return opener.Secret.Sign(opener.Table().ID(), game.UnsignedMessage{Kind: wire.KindRoster, Refs: []game.Hash{newTestHash(index)}})
}

func checkOpenerConvicted(t *testing.T, verdict *game.Verdict) {
	t.Helper()
	if len(verdict.Convicted) != 1 || verdict.Convicted[0].Nick != "alice" || verdict.Convicted[0].Kind != game.Equivocation {
		t.Errorf("convictions are %+v, expected alice for equivocation", verdict.Convicted)
	}
}

// A seat that colludes with the opener signs nothing, which under protocol 1 forks the round.
func TestOtherRosterDoesNotAnnulFinishedRound(t *testing.T) {
	w := runToCompletion(t, newSimulation(3, map[int]game.OutboxMiddleware{2: cheat.Wrap(cheat.Silent, 1, game.Secret{})}))
	resultHash := w.Nodes[1].Table().BuildReport(1).BaseVerdict().ResultHash
	for index := range 50 {
		w.Nodes[1].Deliver(signOtherRoster(w.Nodes[0], index))
	}
	must.Succeed(w.Run(5*time.Second, nil))
	watcher := w.Nodes[3]
	result := auditTranscript(watcher.Transcript())
	if result.Status != game.AuditComplete || len(result.OtherRosters) != 1 {
		t.Fatalf("audit is %s with other rosters %v, expected complete with one", result.Status, result.OtherRosters)
	}
	verdict := result.Reports[0].BaseVerdict()
	if verdict.Status != game.Finished || verdict.ResultHash != resultHash {
		t.Errorf("verdict is %+v, expected the finished one", verdict)
	}
	checkOpenerConvicted(t, verdict)
	if err := watcher.CheckAudit(); err != nil {
		t.Error(err)
	}
}

func TestOtherRosterPreservesDiceAndChessResults(t *testing.T) {
	for _, charter := range []game.Charter{
		{Game: dice.Name, Settings: wire.Encode(dice.DefaultSettings(1))},
		{Game: chess.Name, Settings: wire.Encode(chess.Settings{MoveTimeout: time.Minute}), NoCaller: true},
	} {
		t.Run(charter.Game, func(t *testing.T) {
			charter.Name, charter.SeatCount, charter.RoundCount, charter.MessageTimeout, charter.CallerTimeout = "friday", 2, 1, time.Second, time.Minute
			w := runToCompletion(t, sim.New(sim.Config{Charter: charter, Games: allGames, Callers: 1, Choose: func(n *sim.Node) {
				switch state := n.Machine.BuildSnapshot().State.(type) {
				case dice.State:
					if state.Own != nil {
						must.Succeed(n.Machine.SubmitCommand(dice.AutoPlay{BetCount: 2}))
					}
				case chess.State:
					if state.CanMove && n.Index == 0 {
						must.Succeed(n.Machine.SubmitCommand(state.NewCommand(chess.Resign, "")))
					} else if state.CanMove {
						must.Succeed(n.Machine.SubmitCommand(state.NewCommand(chess.Move, "e4")))
					}
				}
			}}))
			table := w.Nodes[1].Table()
			getResult := func() string {
				fields := decodeObject(must.Get(json.Marshal(table.BuildReport(1))))
				return string(must.Get(json.Marshal([]any{fields["status"], fields["winner"], fields["chips"]})))
			}
			expected := getResult()
			table.IngestMessage(signOtherRoster(w.Nodes[0], 0))
			if actual := getResult(); actual != expected || !strings.Contains(actual, string(`"`+game.Finished)) {
				t.Errorf("result is %s, expected %s and finished", actual, expected)
			}
			checkOpenerConvicted(t, table.BuildReport(1).BaseVerdict())
		})
	}
}

func TestOtherRosterIsRecordedInAnyArrivalOrder(t *testing.T) {
	w := runToCompletion(t, newSimulation(3, nil))
	seating := slices.DeleteFunc(w.Nodes[1].Table().Messages(), func(m *game.Message) bool { return m.Round > 0 })
	other := signOtherRoster(w.Nodes[0], 0)
	for index := 1; index <= len(seating); index++ {
		table := must.Get(game.NewTable(seating[0], games))
		for _, m := range slices.Insert(slices.Clone(seating), index, other) {
			table.IngestMessage(m)
		}
		var file bytes.Buffer
		must.Succeed(table.Transcript().Write(&file, game.Secret{}))
		result := auditTranscript(file.Bytes())
		if !slices.Equal(result.OtherRosters, []game.Hash{other.ID}) {
			t.Fatalf("index %d: other rosters are %v, expected %v", index, result.OtherRosters, other.ID)
		}
		verdict := result.Reports[0].BaseVerdict()
		if verdict.Status != game.Unfinished || !strings.Contains(verdict.Reason, "another roster") {
			t.Errorf("index %d: verdict is %s (%s), expected unfinished with the other roster", index, verdict.Status, verdict.Reason)
		}
		checkOpenerConvicted(t, verdict)
	}
}

// The opener plays one table id with bob and, separately, with carol.
func TestAuditsOfTwoFinishedGamesReportEachOthersRoster(t *testing.T) {
	charter := newCharter(2)
	charter.Callers = listFingerprints("alice")
	charterMessage := must.Get(charter.Sign(openerSecret))
	var tables []*game.Table
	for index, nick := range []string{"bob", "carol"} {
		var machines []*game.Machine
		var sent []*game.Message
		for seat, secret := range []game.Secret{openerSecret, {2, byte(index)}} {
			table, name := must.Get(game.NewTable(charterMessage, games)), []string{"alice", nick}[seat]
			sent = append(sent, must.Get(table.SignJoin(game.Applicant{Card: sim.NewCard(name), Nick: name}, secret)))
			machines = append(machines, game.NewMachine(table, nil))
			machines[seat].AttachSeat(secret, nil)
		}
		for step := 0; step < 400 && !machines[1].IsDone(); step++ {
			machine := machines[step%2]
			machine.Table().RestoreMessages(sent)
			sent = append(sent, machine.Step(time.Unix(0, 0), true).ToPublish...)
		}
		tables = append(tables, machines[1].Table())
	}
	for index, table := range tables {
		other := tables[1-index]
		for _, m := range other.Messages() {
			table.IngestMessage(m)
		}
		var file bytes.Buffer
		must.Succeed(table.Transcript().Write(&file, game.Secret{}))
		result := auditTranscript(file.Bytes())
		if result.Status != game.AuditComplete || !slices.Equal(result.OtherRosters, []game.Hash{other.Scope()}) {
			t.Fatalf("audit is %s with other rosters %v, expected complete with %v", result.Status, result.OtherRosters, other.Scope())
		}
		checkOpenerConvicted(t, result.Reports[0].BaseVerdict())
	}
}
