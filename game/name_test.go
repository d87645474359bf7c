package game_test

import (
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/rangetable"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestCheckNameByProtocol(t *testing.T) {
	for _, c := range []struct {
		name                     string
		validUnder1, validUnder2 bool
	}{
		{"José Ávila", true, true},
		{"Ann \U0001FAE9", true, true},   // assigned in Unicode 16.0
		{"Ann \U0003FF00", true, true},   // unassigned in Unicode 17.0
		{"\U000105D2\u0307", true, true}, // composes from Unicode 16.0 on
		{strings.Repeat("\U0001F3B2", 32), true, true},
		{strings.Repeat("a", 128), false, true},
		{"Jose\u0301", false, true},
		{"\U0001FAE9e\u0301", false, true},
		{" a", false, true},
		{"a ", false, true},
		{"a  b", false, true},
		{"a\u00a0b", false, true},
		{"می\u200cخواهم", false, true},
		{"👩\u200d🚀", false, true},
		{"\ue000", false, true},
		{"", false, false},
		{strings.Repeat("a", 129), false, false},
		{"a\xff", false, false},
		{"a\xed\xa0\x80", false, false}, // a surrogate
		{"a#b", false, false},
		{"a\x1b[2J", false, false},
		{"a\u009b2J", false, false},
		{"a\u2028b", false, false},
		{"a\ufffe", false, false},
	} {
		for protocol, expected := range map[game.ProtocolVersion]bool{wire.Protocol1: c.validUnder1, wire.Protocol2: c.validUnder2} {
			if err := protocol.CheckName(c.name); (err == nil) != expected {
				t.Errorf("protocol %d: CheckName(%+q) = %v, expected valid = %v", protocol, c.name, err, expected)
			}
		}
	}
}

// The frozen lists are compared with the toolchain's tables, where both apply.
func TestFrozenCodePointListsMatchUnicode15(t *testing.T) {
	rangetable.Visit(rangetable.Assigned("15.0.0"), func(r rune) {
		if unicode.Is(unicode.Cs, r) {
			return
		}
		name := "0" + string(r) + "0"
		err := wire.Protocol1.CheckName(name)
		isForbidden := err != nil && strings.Contains(err.Error(), "may not contain")
		if expected := !unicode.IsPrint(r) || r == '#'; isForbidden != expected {
			t.Errorf("protocol 1: %U gives %v, expected forbidden = %v", r, err, expected)
		}
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) && wire.Protocol2.CheckName(name) == nil {
			t.Errorf("protocol 2 accepts the control character %U", r)
		}
	})
}

func TestAdmitWithLookAlikeNick(t *testing.T) {
	for _, c := range []struct {
		protocol        game.ProtocolVersion
		nick            string
		expectConvicted bool
	}{
		{wire.Protocol1, "ALICE", true},
		{wire.Protocol1, "alice\ufe0f", false},
		{wire.Protocol2, "ALICE", false},
		{wire.Protocol2, "alice", true},
	} {
		charter := newCharter(3)
		charter.Protocol, charter.Callers = c.protocol, []identity.Fingerprint{sim.NewCard("alice").Certificate().Fingerprint()}
		table := must.Get(game.NewTable(must.Get(charter.Sign(openerSecret)), games))
		var previousAdmit []game.Hash
		for index, secret := range []game.Secret{openerSecret, {2}} {
			applicant := game.Applicant{Card: sim.NewCard(sim.FormatNick(index)), Nick: []string{"alice", c.nick}[index]}
			join := must.Get(table.SignJoin(applicant, secret))
			step := game.StepID{Kind: wire.KindAdmit, Index: uint32(index)}
			admit := openerSecret.Sign(table.ID(), game.UnsignedMessage{StepID: step, Refs: append(previousAdmit, join.ID)})
			table.IngestMessage(join)
			table.IngestMessage(admit)
			previousAdmit = []game.Hash{admit.ID}
		}
		if isConvicted, isSeated := table.ConvictedSeats().Has(0), len(table.Seats()) == 2; isConvicted != c.expectConvicted || isSeated == isConvicted {
			t.Errorf("protocol %d, nick %+q: opener convicted = %v, applicant seated = %v", c.protocol, c.nick, isConvicted, isSeated)
		}
	}
}
