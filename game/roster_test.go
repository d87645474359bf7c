package game_test

import (
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

type joinCase struct {
	card          identity.Signer
	nick          string
	expectedError string // a substring; empty if the applicant is admitted
}

func (l *lobbyFixture) checkJoins(t *testing.T, cases ...joinCase) {
	t.Helper()
	for _, a := range cases {
		initialSeatCount := len(l.Seats())
		precheckErr, err := l.CheckApplicant(game.Applicant{Card: a.card, Nick: a.nick}), l.requestSeat(a.card, a.nick)
		for _, err := range []error{precheckErr, err} {
			if (err == nil) != (a.expectedError == "") || (err != nil && !strings.Contains(err.Error(), a.expectedError)) {
				t.Fatalf("join as %s: error is %v, expected %q", a.nick, err, a.expectedError)
			}
		}
		if seated := len(l.Seats()) > initialSeatCount; seated != (a.expectedError == "") {
			t.Fatalf("join as %s: seated = %v, expected %v", a.nick, seated, !seated)
		}
	}
}

func TestAdmissionRules(t *testing.T) {
	l := newLobbyFixture(newCharter(3), sim.NewCard("alice"))
	l.checkJoins(t,
		joinCase{sim.NewCard("bob"), "José", ""},
		joinCase{sim.NewCard("carol"), "JOSÉ", "is taken"},
		joinCase{sim.NewCard("carol"), "ａｌｉｃｅ", "is taken"},
		joinCase{sim.NewCard("carol"), "ali\u200dce\ufe0f", "is taken"},
		joinCase{sim.NewCard("carol"), "\u3164", "is blank"},
		joinCase{sim.NewCard("bob"), "robert", "already has a seat, as José"},
		joinCase{sim.NewCard("carol"), "car\x1b[2Jol", "may not contain"},
		joinCase{sim.NewCard("carol"), "car\u202eol", "may not contain"},
		joinCase{sim.NewCard("carol"), " carol", "leading, trailing or repeated spaces"},
		joinCase{sim.NewCard("carol"), strings.Repeat("c", wire.MaxNameBytes+1), "limit is 128"},
		joinCase{sim.NewCard("carol"), "carol", ""},
		joinCase{sim.NewCard("dave"), "dave", "is full"},
	)
	if !l.HasRoster() || l.CountFreeSeats() != 0 {
		t.Error("a full table has no roster")
	}
}

func listFingerprints(nicks ...string) (list []identity.Fingerprint) {
	for _, nick := range nicks {
		list = append(list, sim.NewCard(nick).Certificate().Fingerprint())
	}
	return list
}

func TestLastSeatIsReservedForCaller(t *testing.T) {
	c := newCharter(3)
	c.Callers = listFingerprints("erin", "dave")
	l := newLobbyFixture(c, sim.NewCard("alice"))
	l.checkJoins(t, joinCase{sim.NewCard("bob"), "bob", ""}, joinCase{sim.NewCard("carol"), "carol", "kept for a card on its whitelist"})
	if wait := l.DescribeWait(0).String(); !strings.Contains(wait, "whitelist") {
		t.Errorf("wait description is %q, expected it to name the caller allowlist", wait)
	}
	if l.checkJoins(t, joinCase{sim.NewCard("dave"), "dave", ""}); l.Caller() != 2 || l.RoleOf(0) != game.RolePlayer {
		t.Errorf("caller is seat %d, expected seat 2 with seat 0 as a player", l.Caller())
	}
}

func TestCallerRotationFollowsAllowlistOrder(t *testing.T) {
	c := newCharter(3)
	c.Callers = listFingerprints("carol", "erin", "alice")
	l := newLobbyFixture(c, sim.NewCard("alice"))
	l.checkJoins(t, joinCase{sim.NewCard("bob"), "bob", ""}, joinCase{sim.NewCard("carol"), "carol", ""})
	if got := []int{l.CallerOf(0), l.CallerOf(1), l.CallerOf(2)}; !slices.Equal(got, []int{2, 0, 2}) {
		t.Errorf("callers of terms 0 to 2 are seats %v, expected [2 0 2]", got)
	}
}

func TestAdmissionList(t *testing.T) {
	c := newCharter(3)
	c.Admit = listFingerprints("alice", "bob")
	newLobbyFixture(c, sim.NewCard("alice")).checkJoins(t, joinCase{sim.NewCard("carol"), "carol", "admission list"}, joinCase{sim.NewCard("bob"), "bob", ""})
}

func issueCard(t *testing.T, ca *cardtest.CA, h cardtest.Holder) (identity.Signer, *x509.Certificate) {
	id, path := ca.Issue(h), t.TempDir()+"/card.pem"
	id.WriteCard(path)
	return must.Get(identity.ParseSoftware(must.Get(os.ReadFile(path)))), id.Cert
}

func TestTrustRoots(t *testing.T) {
	// The certificates were valid at openTime, and have since expired.
	openTime := time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC)
	setValidity := func(c *x509.Certificate) { c.NotBefore, c.NotAfter = openTime.Add(-time.Hour), openTime.Add(time.Hour) }
	root := cardtest.NewCA(t, "club", setValidity)
	intermediate := root.Intermediate("members", setValidity)
	issueHolderCard := func(ca *cardtest.CA, name, serial string) identity.Signer {
		c, _ := issueCard(t, ca, cardtest.Holder{Name: name, Serial: serial, Edit: setValidity})
		return c
	}
	revoked, cert := issueCard(t, root, cardtest.Holder{Name: "dave", Edit: setValidity})
	root.Revoke(cert)
	notYetValid, _ := issueCard(t, root, cardtest.Holder{Name: "erin"})
	trust := must.Get(identity.ParseTrust(root.Bundle()))
	c := newCharter(2)
	c.Time, c.Roots, c.CRLs = openTime.Unix(), trust.Certs, trust.CRLs
	l := newLobbyFixture(c, issueHolderCard(root, "alice", "1"))
	l.checkJoins(t,
		joinCase{sim.NewCard("bob"), "bob", "trust roots"},
		joinCase{issueHolderCard(cardtest.NewCA(t, "club", setValidity), "bob", "2"), "bob", "trust roots"},
		joinCase{revoked, "dave", "revoked"},
		joinCase{notYetValid, "erin", "trust roots"},
		joinCase{issueHolderCard(intermediate, "alice again", "1"), "alicia", "holder already has a seat, as alice"},
		joinCase{issueHolderCard(intermediate, "bob", "2"), "bob", ""}, // the Join carries the intermediate
	)
	var file strings.Builder
	must.Succeed(l.Transcript().Write(&file, openerSecret))
	if result := auditTranscript([]byte(file.String())); result.Table == nil || len(result.Table.Seats()) != 2 {
		t.Errorf("audit with expired certificates is %s (%s), expected a table with 2 seats", result.Status, result.Reason)
	}
}

// A mismatchedSigner presents bob's certificate and signs with a different key.
type mismatchedSigner struct{ identity.Signer }

func (mismatchedSigner) Certificate() *identity.Certificate { return sim.NewCard("bob").Certificate() }

func TestJoinCannotBeForgedOrReplayed(t *testing.T) {
	l := newLobbyFixture(newCharter(3), sim.NewCard("alice"))
	other := newCharter(3)
	other.Nonce[0] = 1
	otherTableJoin := must.Get(newLobbyFixture(other, sim.NewCard("alice")).SignJoin(game.Applicant{Card: sim.NewCard("bob"), Nick: "bob"}, game.Secret{2}))
	validJoin := must.Get(l.SignJoin(game.Applicant{Card: sim.NewCard("bob"), Nick: "bob"}, game.Secret{2}))
	mismatchedJoin, _ := l.SignJoin(game.Applicant{Card: mismatchedSigner{sim.NewCard("carol")}, Nick: "bob"}, game.Secret{3})
	for name, m := range map[string]*game.Message{
		"a certificate without its key":   mismatchedJoin,
		"a Join from another table":       otherTableJoin,
		"another table's Join, re-signed": game.Secret{2}.Sign(l.ID(), otherTableJoin.UnsignedMessage),
		"a Join signed by another's key":  game.Secret{3}.Sign(l.ID(), validJoin.UnsignedMessage),
	} {
		result := l.opener.ReceiveMessage(m)
		if l.opener.Step(time.Time{}, true); result == game.Accepted || len(l.Seats()) != 1 {
			t.Fatalf("%s was accepted", name)
		}
	}
	if l.opener.ReceiveMessage(validJoin); l.opener.Step(time.Time{}, true).Err != nil || len(l.Seats()) != 2 {
		t.Error("the valid Join was not admitted")
	}
}

// signAdmit returns the opener's Admit for seat index, without checking the admission rules.
func signAdmit(l *lobbyFixture, index int, refs ...game.Hash) *game.Message {
	return openerSecret.Sign(l.ID(), game.UnsignedMessage{Kind: wire.KindAdmit, Index: uint32(index), Refs: refs})
}

func signRoster(l *lobbyFixture, last *game.Message) *game.Message {
	return openerSecret.Sign(l.ID(), game.UnsignedMessage{Kind: wire.KindRoster, Refs: []game.Hash{last.ID}})
}

func TestWatcherRejectsInvalidAdmitAndRoster(t *testing.T) {
	c := newCharter(2)
	c.Admit = listFingerprints("alice", "bob")
	l := newLobbyFixture(c, sim.NewCard("alice"))
	firstAdmit := l.Messages()[2]
	signJoin := func(cardName, nick string) *game.Message {
		m, _ := l.SignJoin(game.Applicant{Card: sim.NewCard(cardName), Nick: nick}, game.Secret{9})
		return m
	}
	for name, m := range map[string]*game.Message{
		"not on the admission list": signJoin("carol", "carol"),
		"duplicate card":            signJoin("alice", "alicia"),
		"duplicate nick":            signJoin("bob", "alice"),
	} {
		watcher := must.Get(game.NewTable(l.charter, games))
		secondAdmit := signAdmit(l, 1, firstAdmit.ID, m.ID)
		for _, m := range append(l.Messages(), m, secondAdmit, signRoster(l, secondAdmit)) {
			watcher.IngestMessage(m)
		}
		if watcher.HasRoster() || len(watcher.Seats()) != 1 {
			t.Errorf("%s: watcher accepted the opener's invalid Admit or Roster", name)
		}
	}
}

func TestOpenerStartsWithFreeSeats(t *testing.T) {
	l := newLobbyFixture(newCharter(4), sim.NewCard("alice"))
	l.checkJoins(t, joinCase{sim.NewCard("bob"), "bob", ""})
	err := l.opener.SubmitCommand(game.StartEarly{})
	l.opener.Step(time.Time{}, true)
	if err != nil || !l.HasRoster() {
		t.Fatalf("error is %v and HasRoster is %v", err, l.HasRoster())
	}
	l.checkJoins(t, joinCase{sim.NewCard("carol"), "carol", "has begun"})
}

func TestCharterLimits(t *testing.T) {
	for expected, edit := range map[string]func(*game.Charter){
		"name":                   func(c *game.Charter) { c.Name = "a#b" },
		"seats":                  func(c *game.Charter) { c.SeatCount = wire.MaxSeats + 1 },
		"rounds":                 func(c *game.Charter) { c.RoundCount = 0 },
		"deadline":               func(c *game.Charter) { c.MessageTimeout = time.Millisecond },
		"longest pause":          func(c *game.Charter) { c.CallerTimeout = time.Hour },
		"witnesses":              func(c *game.Charter) { c.WitnessCount = 1 },
		"does not know":          func(c *game.Charter) { c.Game = "poker" },
		"cannot decode the body": func(c *game.Charter) { c.Settings = nil },
		"list may hold":          func(c *game.Charter) { c.Admit = make([]identity.Fingerprint, wire.MaxListedCards+1) },
	} {
		c := newCharter(3)
		edit(&c)
		if err := game.CheckCharter(c, games); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("CheckCharter returned %v, expected an error with %q", err, expected)
		}
	}
}

func TestSameNameIgnoresCaseWidthAndSpacing(t *testing.T) {
	for _, input := range []string{"café straße", " CAFÉ  STRASSE\t", "cafe\u0301 Straße", "ｃａｆé straße"} {
		if clean, err := wire.CleanName(input); err != nil || wire.CurrentProtocol.CheckName(clean) != nil || !wire.SameName(clean, "café straße") {
			t.Errorf("CleanName(%q) = %q, %v, expected a name equivalent to café straße", input, clean, err)
		}
	}
	if wire.SameName("cafe", "café") {
		t.Error("SameName ignores an accent")
	}
}
