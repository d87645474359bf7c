package main

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/store"
)

func TestAuditOfReceiptAlone(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	writeReceipt := func(name string) string {
		tamperings := receipttest.ListTamperings()
		tampering := tamperings[slices.IndexFunc(tamperings, func(t receipttest.Tampering) bool { return t.Name == name })]
		return c.writeFile(name, string(receipttest.EncodeReceipt(tampering.EncodeRound(receipttest.NewOptions(2)))))
	}
	honest := writeReceipt("nothing")
	for _, test := range []struct {
		args         []string
		status, text string
	}{
		{[]string{honest}, "complete", "took part in this cut"},
		{[]string{honest, honest, "--ticket", "zoe  1"}, "complete", "ticket 1, of Zoë 1 (via seat 1): "},
		{[]string{writeReceipt("a redeal")}, "complete", "counts 1 redeal"},
		{[]string{writeReceipt("no key")}, "incomplete", "Not verified: (no-key)"},
		{[]string{honest, writeReceipt("swapped balls")}, "failed", "Signed evidence against key "},
		{[]string{writeReceipt("the guest edits the balls")}, "failed", "The phone's word: (wrong-ball)"},
		{[]string{c.writeFile("empty", `{"tombola_receipt": 1}`)}, "incomplete", "no round"},
		{[]string{honest, c.writeFile("truncated", `{"tombola_receipt": 1, "rou`)}, "damaged", "truncated)"},
		{[]string{c.writeFile("newer", "\ufeff\r\n"+`{"tombola_receipt": 2}`)}, "unsupported", "version 2"},
	} {
		text, events := startTombola(t, append([]string{"audit"}, test.args...)...), startTombola(t, append([]string{"audit", "--json"}, test.args...)...)
		isSuccess, status := text.waitForExit() == 0, decodeEvent[game.AuditResult](t, events.waitForEvent("audit", 1)).Status
		if string(status) != test.status || isSuccess != (status == game.AuditComplete) || !strings.Contains(text.stdoutText(), test.text) {
			t.Errorf("%v gives %s with success %t, expected %s and %q:\n%s", test.args, status, isSuccess, test.status, test.text, text.stdoutText())
		}
	}
	startTombola(t, "log", honest).requireFailure("is a guest's receipt")
}

func TestAuditOfReceiptBesideTranscript(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.startNode("alice", "open", "friday", "--players", "0", "--play", "--cut", "phones", "--deck", "8", "--pace", "0", "--auto").requireSuccess()
	archive, entry, err := loadStoredTable(store.NewHome(c.homeDir("alice")), "friday")
	if err != nil {
		t.Fatal(err)
	}
	tableID, alice, stranger := archive.Snapshot().ID, entry.Secret, game.Secret{9}
	signRound := func(signer game.Secret, record *bingo.DrawRecord) *receipt.Round {
		attestation := receipt.Attest(signer.SigningKey(), receipt.HashRecord(record), "a guest without tickets", nil)
		return &receipt.Round{SeriesID: record.Statement.SeriesID, Number: record.Statement.Round, Record: record, Attestation: attestation}
	}
	buildRecord := func(edit func(*bingo.DrawRecord)) *bingo.DrawRecord {
		record := must.Get(archive.RunQuery(bingo.QueryDrawRecord(1)))
		edit(record)
		return record
	}
	buildPrivateRecord := func(seriesID game.Hash, round uint32) *bingo.DrawRecord {
		options := receipttest.NewOptions(0)
		options.SeriesID, options.Number = seriesID, round
		return receipttest.BuildRound(options).Record
	}
	swapBalls := func(r *bingo.DrawRecord) { slices.Reverse(r.Balls[:2]) }
	genuine := buildRecord(func(*bingo.DrawRecord) {})
	edited := signRound(alice, genuine)
	edited.Record = buildRecord(swapBalls)

	for name, test := range map[string]struct {
		round    *receipt.Round
		expected string // the status, and each finding with the nick that it is evidence against
	}{
		"honest":                         {signRound(alice, genuine), "verified"},
		"false balls":                    {signRound(alice, buildRecord(swapBalls)), "failed wrong-ball:alice private-game:alice"},
		"false balls and no key":         {signRound(alice, buildRecord(func(r *bingo.DrawRecord) { swapBalls(r); r.SecretKey = nil })), "failed no-key private-game:alice"},
		"a private deal":                 {signRound(alice, buildPrivateRecord(tableID, 1)), "failed private-game:alice"},
		"a private round":                {signRound(alice, buildPrivateRecord(tableID, 2)), "failed private-game:alice"},
		"a private table":                {signRound(alice, buildPrivateRecord(game.Hash{1}, 1)), "failed private-game:alice"},
		"private balls and no record":    {&receipt.Round{SeriesID: tableID, Number: 1, Seen: receipt.Seen{Balls: genuine.Balls[1:]}}, "failed no-record private-game"},
		"another table":                  {signRound(stranger, buildPrivateRecord(game.Hash{1}, 1)), "unverified unknown-signer not-in-transcript"},
		"signed by a stranger":           {signRound(stranger, genuine), "unverified unknown-signer"},
		"edited by the guest":            {edited, "failed bad-signature wrong-ball private-game"},
		"edited and signed by the guest": {signRound(stranger, edited.Record), "failed wrong-ball unknown-signer private-game"},
	} {
		args := []string{c.writeFile(name, string(must.Get(json.Marshal(receipttest.BuildReceipt(test.round))))), c.transcriptPath("alice")}
		if len(name)%2 == 0 {
			slices.Reverse(args)
		}
		audit := startTombola(t, append([]string{"audit", "--json"}, args...)...)
		round := decodeEvent[receipt.RoundReport](t, audit.waitForEvent("receipt_round", 1))
		actual := string(round.Status)
		for _, finding := range round.Findings {
			actual += " " + string(finding.Kind)
			if finding.IsSigned {
				actual += ":" + round.Nick
			}
		}
		if exitStatus := audit.waitForExit(); actual != test.expected || (exitStatus == 0) != (actual == "verified") {
			t.Errorf("%s gives %q and exit status %d, expected %q", name, actual, exitStatus, test.expected)
		}
	}

	// A truncated transcript must not make an honest record look private.
	transcript := must.Get(os.ReadFile(c.transcriptPath("alice")))
	honest := c.writeFile("honest", string(must.Get(json.Marshal(receipttest.BuildReceipt(signRound(alice, genuine))))))
	for _, percent := range []int{30, 50, 70, 90} {
		audit := startTombola(t, "audit", honest, c.writeFile(fmt.Sprint(percent), string(transcript[:len(transcript)*percent/100])))
		if audit.waitForExit() != 1 || !strings.Contains(audit.stdoutText(), "Audit: incomplete") {
			t.Errorf("%d%% of the transcript gives:\n%s\nexpected an incomplete audit", percent, audit.stdoutText())
		}
	}
}

func TestTicketQueryMatchesAsPeopleType(t *testing.T) {
	paper, guest := bingo.NewTicket(bingo.OwnedTicket{Guest: "paper 0042-KM"}, "alice"), bingo.NewTicket(bingo.OwnedTicket{Guest: "José Luís"}, "alice")
	for query, expected := range map[string][2]bool{
		"0042-KM": {true, false}, "42 km": {true, false}, "0042–KM": {true, false}, "42": {true, false}, "Paper 0042-km": {true, false},
		" jose  LUIS ": {false, true}, "José Luís (via alice)": {false, true},
		"0042-KN": {}, "4": {}, "José": {}, "alice": {},
	} {
		if isMatch := newTicketMatcher(query); [2]bool{isMatch(paper), isMatch(guest)} != expected {
			t.Errorf("%q matches the paper ticket: %t, and the guest's: %t; expected %v", query, isMatch(paper), isMatch(guest), expected)
		}
	}
}

func TestAuditTextNamesRedealsAndSilentGuests(t *testing.T) {
	verdict := &bingo.Verdict{
		Round: 1, Status: game.Finished,
		Cut:     bingo.CutSummary{Method: "phones", Code: "0123", PhoneCount: 41, RedealCount: 1},
		Dropped: []dealing.DroppedDeal{{Caller: "alice", Opened: true, SilentGuests: []string{"Dora", "Eve"}}},
	}
	var text strings.Builder
	must.Get(0, tui.PlainPrinter{Out: &text, Renderers: tui.NewRenderers(true)}.Print(time.Time{}, verdict))
	for _, expected := range []string{"Cut by 41 phones, after 1 redeal. Code 0123.", "no answer came from the phone of Dora, Eve."} {
		if !strings.Contains(text.String(), expected) {
			t.Errorf("the text is %q, expected %q in it", text.String(), expected)
		}
	}
}

func TestLiveViewTakesTheRoll(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	alice := startInTerminal(t, nil, "open", "friday", "--home", c.homeDir("alice"), "--nick", "alice", "--players", "1", "--deck", "8", "--pace", "0", "--cut", "dice")
	alice.waitForScreen("1 free seat")
	alice.pressKeys("cut 12345612", "Enter")
	alice.waitForScreen("No roll of the dice is due")
	bob := startInTerminal(t, nil, "join", "friday", "--home", c.homeDir("bob"), "--nick", "bob", "--wait", "1m", "--peer", strings.TrimSpace(string(must.Get(os.ReadFile(c.homeDir("alice")+"/address")))))
	bob.waitForScreen(`(?s)Code [0-9a-f-]{39}.*Waiting for alice to roll the dice`)
	bob.pressKeys("cut 12345612", "Enter")
	bob.waitForScreen("give the digits to alice")
	alice.waitForScreen(`(?s)Code [0-9a-f-]{39}.*Now roll the dice and type cut DIGITS.*Commands: .*cut DIGITS`)
	alice.pressKeys("cut 6 5 4 3 2 1 6 5", "Enter")
	bob.waitForScreen(`(?s)Cut by dice: 65432165\..*Round 1: won by bob`)
}
