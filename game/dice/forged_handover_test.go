package dice

import (
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

// newRosterClose returns the opener's Close to a roster of the same seats.
func (f *diceFixture) newRosterClose(int) gametest.Message {
	return gametest.Message{Seat: houseSeat, UnsignedMessage: f.editClosing(func(*game.Closing) {})}
}

func (f *diceFixture) newHandoverCall(seat int) gametest.Message {
	return gametest.NewMessage(houseSeat, callStep(lastCallIndex), nil, f.Send(f.newRosterClose(seat)))
}

func (f *diceFixture) newStay(seat int) gametest.Message {
	return gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 1), nil, f.Send(f.newReady(seat)), f.Send(f.newHandoverCall(seat)))
}

func (f *diceFixture) newStayClose(seat int) gametest.Message {
	stay := f.newStay(seat)
	return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 1), wire.Encode(Close{}), stay.Refs[0], f.Send(stay))
}

func (f *diceFixture) sendLeave(seat int) game.Hash {
	return f.Send(gametest.NewMessage(seat, f.rules.getOrAddChannel(seat).step(KindMove, 1), nil))
}

// newHandover returns a Handover in which playerSeat stays and otherPlayerSeat has left.
func (f *diceFixture) newHandover(int) gametest.Message {
	closeID := f.Send(f.newStayClose(playerSeat))
	return gametest.NewMessage(houseSeat, handoverStep, nil, f.rules.calls.last.ID, f.bankID, closeID, f.sendLeave(otherPlayerSeat))
}

func (f *diceFixture) newSuccessorReady(seat int) gametest.Message {
	return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 0), nil, f.Send(f.newHandover(seat)))
}

func (f *diceFixture) editClosing(edit func(*game.Closing)) game.UnsignedMessage {
	closing := game.Closing{Round: round, Seats: f.Table.Seats(), Settings: f.Table.Charter().Settings}
	edit(&closing)
	return f.Table.BuildClose(closing)
}

func TestForgedRosterClose(t *testing.T) {
	runCases(t, (*diceFixture).newRosterClose, []forgedCase{
		{"other settings", "cannot change", func(f *diceFixture) {
			f.UnsignedMessage = f.editClosing(func(c *game.Closing) { c.Settings = wire.Encode(DefaultSettings(2)) })
		}},
		{"no player", "would have no player", func(f *diceFixture) {
			f.UnsignedMessage = f.editClosing(func(c *game.Closing) { c.Seats = c.Seats[:1] })
		}},
		{"no house", "would have no seat", func(f *diceFixture) {
			f.Seat, f.UnsignedMessage = playerSeat, f.editClosing(func(c *game.Closing) { c.Seats = c.Seats[1:] })
		}},
		{"forced", "only a proposed Close", func(f *diceFixture) {
			f.UnsignedMessage = f.editClosing(func(c *game.Closing) { c.Mode = game.Forced })
		}},
	})
}

func TestForgedHandoverCall(t *testing.T) {
	runCases(t, (*diceFixture).newHandoverCall, []forgedCase{
		extraRefCase,
		{"ref to the charter", "ref count is 1, expected 0", func(f *diceFixture) { f.Refs[0] = f.Table.ID() }},
		{"as a roll call", "ref count is 1, expected 0", func(f *diceFixture) { f.Index++ }},
		{"ref to an end", "ref count is 1, expected 0", func(f *diceFixture) {
			end := f.editClosing(func(c *game.Closing) { c.IsEnd, c.Seats = true, c.Seats[playerSeat:playerSeat+1] })
			f.Refs[0] = f.Send(gametest.Message{Seat: playerSeat, UnsignedMessage: end})
		}},
	})
}

func TestForgedStay(t *testing.T) {
	runCases(t, (*diceFixture).newStay, []forgedCase{
		{"skipped index", "index is 2, expected 1", func(f *diceFixture) { f.Index++ }},
		{"ref to a roll call", "is not a valid Bet", func(f *diceFixture) { f.Refs[1] = f.sendCall(1) }},
	})
}

func TestForgedStayClose(t *testing.T) {
	runCases(t, (*diceFixture).newStayClose, []forgedCase{
		{"ref before the Stay", "ref count is 3, expected 2", func(f *diceFixture) { f.Refs = slices.Insert(f.Refs, 1, f.bankID) }},
		{"another player's Stay", "ref count is 2, expected 1", func(f *diceFixture) {
			f.Ballot, f.Refs[0] = otherPlayerSeat, f.Send(f.newReady(otherPlayerSeat))
		}},
	})
}

func (f *diceFixture) sendDepart(seat int) game.Hash {
	return f.Send(gametest.Message{Seat: seat, UnsignedMessage: f.Table.Seats()[seat].BuildDepart(round)})
}

func (f *diceFixture) newDepartClose(seat int) gametest.Message {
	return gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(seat).step(KindReply, 1), wire.Encode(Close{}), f.Send(f.newReady(seat)), f.sendDepart(seat))
}

func TestForgedDepartClose(t *testing.T) {
	gametest.Run(t, func(t *testing.T) *diceFixture {
		f := &diceFixture{Fixture: gametest.NewFixture(t, gametest.NewCharter(Name, wire.Encode(DefaultSettings(2)), 3, 0), forgedGames)}
		f.rules = f.Table.Rules().(*Game)
		// newBank caches the proof for the table ID of newDiceFixture.
		f.bankID = f.Send(gametest.NewMessage(houseSeat, bankStep, wire.Encode(f.deriveKey().Prove(f.Table.ID()))))
		f.Message = f.newDepartClose(playerSeat)
		return f
	}, []forgedCase{
		{"ref before the Depart", "ref count is 3, expected 2", func(f *diceFixture) { f.Refs = slices.Insert(f.Refs, 1, f.bankID) }},
		{"another player's Depart", "ref count is 2, expected 1", func(f *diceFixture) { f.Refs[1] = f.sendDepart(otherPlayerSeat) }},
	})
}

// With witnesses, a Close that references a Depart could leave a concurrent bet open.
func TestDepartCloseIsRefusedWithWitnesses(t *testing.T) {
	f := newDiceFixture(t)
	channel, m := f.rules.getOrAddChannel(playerSeat), f.Sign(f.newDepartClose(playerSeat))
	const expected = "ref count is 2, expected 1"
	if _, err := channel.validateClose(m); err == nil || !strings.Contains(err.Error(), expected) {
		t.Fatalf("the error is %v, expected %q", err, expected)
	}
}

func TestForgedHandover(t *testing.T) {
	runCases(t, (*diceFixture).newHandover, []forgedCase{
		notHouseCase, noRefCase, bodyCase,
		{"extra ref", "does not end a suspended channel", func(f *diceFixture) { f.AppendRefs(f.Refs[3]) }},
		{"nonzero index", "step is", func(f *diceFixture) { f.Index++ }},
		{"ref to a roll call", "is not a call for a handover", func(f *diceFixture) { f.Refs[0] = f.sendCall(1) }},
		{"no opening", "is not a valid Bank", func(f *diceFixture) { f.Refs[1] = f.Table.ID() }},
		{"omitted channel", "ref count is 3, expected at least 4", func(f *diceFixture) { f.Refs = f.Refs[:3] }},
		{"ref to the Bank", "does not end the channel of seat 2", func(f *diceFixture) { f.Refs[3] = f.bankID }},
		{"suspended channel", "", func(f *diceFixture) { f.Refs[3] = f.Send(f.newReady(otherPlayerSeat)) }},
		{"another channel's reply", "does not end the channel of seat 2", func(f *diceFixture) { f.Refs[3] = f.Table.LookupMessage(f.Refs[2]).Refs[0] }},
		{"swapped endings", "does not end the channel of seat 1", func(f *diceFixture) { f.Refs[2], f.Refs[3] = f.Refs[3], f.Refs[2] }},
		{"nobody stays", "no channel's ending references call", func(f *diceFixture) { f.Refs[2] = f.sendLeave(playerSeat) }},
	})
}

// newLeaveClose returns a Close that references a Leave and the call for a handover.
func (f *diceFixture) newLeaveClose(seat int) gametest.Message {
	step := f.rules.getOrAddChannel(seat).step(KindReply, 1)
	return gametest.NewMessage(houseSeat, step, wire.Encode(Close{}), f.Send(f.newReady(seat)), f.sendLeave(seat), f.Send(f.newHandoverCall(seat)))
}

func TestForgedLeaveClose(t *testing.T) {
	runCases(t, (*diceFixture).newLeaveClose, []forgedCase{
		{"ref before the Leave", "ref count is 4, expected 3", func(f *diceFixture) { f.Refs = slices.Insert(f.Refs, 1, f.bankID) }},
		{"another player's Leave", "ref count is 3, expected 2", func(f *diceFixture) { f.Refs[1] = f.sendLeave(otherPlayerSeat) }},
		{"roll call", "ref count is 3, expected 1", func(f *diceFixture) { f.Refs[2] = f.sendCall(1) }},
	})
}

// newSuspension returns a Handover in which playerSeat stays and otherPlayerSeat is suspended.
func (f *diceFixture) newSuspension(int) gametest.Message {
	closeID := f.Send(f.newStayClose(playerSeat))
	return gametest.NewMessage(houseSeat, handoverStep, nil, f.rules.calls.last.ID, f.bankID, closeID, f.Send(f.newReady(otherPlayerSeat)))
}

// A settlementFixture's input is the successor's Handover, whose last ref ends a suspended channel.
type settlementFixture struct {
	*diceFixture
	otherEndingID, barID game.Hash // of the first roster
}

func newSettlementFixture(t *testing.T) settlementFixture {
	f := settlementFixture{diceFixture: newDiceFixture(t)}
	suspension, channel := f.newSuspension(playerSeat), f.rules.getOrAddChannel(otherPlayerSeat)
	f.otherEndingID = suspension.Refs[2]
	f.barID = f.Send(gametest.NewMessage(houseSeat, channel.step(KindReply, 1), wire.Encode(Close{}), suspension.Refs[3], suspension.Refs[0]))
	leaveID, openingID := f.sendLeave(otherPlayerSeat), f.Send(suspension)
	f.rules, f.bankID = f.Table.Rules().(*Game), openingID
	closeID := f.Send(f.newStayClose(playerSeat))
	f.Message = gametest.NewMessage(houseSeat, handoverStep, nil, f.rules.calls.last.ID, openingID, closeID, leaveID)
	return f
}

func TestForgedSettlement(t *testing.T) {
	const expected = "does not end a suspended channel"
	gametest.Run(t, newSettlementFixture, []gametest.Case[settlementFixture]{
		{"no ending", expected, func(f settlementFixture) { f.Refs[3] = f.Table.ID() }},
		{"another channel's ending", expected, func(f settlementFixture) { f.Refs[3] = f.otherEndingID }},
		{"Close for a convict", expected, func(f settlementFixture) { f.Refs[3] = f.barID }},
	})
}

// A node may have finished the table on the Close, while another follows the Handover.
func TestSuspendingAClosedChannelConvictsTheHouse(t *testing.T) {
	for _, isCloseFirst := range []bool{false, true} {
		f := newDiceFixture(t)
		suspension := f.newSuspension(playerSeat)
		closing := gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(otherPlayerSeat).step(KindReply, 1), wire.Encode(Close{}), suspension.Refs[3])
		messages := []*game.Message{f.Sign(suspension), f.Sign(closing)}
		if isCloseFirst {
			slices.Reverse(messages)
		}
		for index, expected := range []game.SeatSet{0, game.NewSeatSet(houseSeat)} {
			f.Table.RestoreMessage(messages[index])
			if convicted := f.Table.ConvictedSeats(); convicted != expected {
				t.Fatalf("%v are convicted after message %d, expected %v", f.Table.Nicks(convicted), index, f.Table.Nicks(expected))
			}
		}
	}
}

func TestForgedSuccessorReady(t *testing.T) {
	runCases(t, (*diceFixture).newSuccessorReady, []forgedCase{
		{"ref to the Bank", "or the Handover to this roster", func(f *diceFixture) { f.Refs[0] = f.bankID }},
		{"for a player that has left", "under an earlier roster", func(f *diceFixture) { f.Ballot = otherPlayerSeat }},
		{"a second Bank", "the key never changes", func(f *diceFixture) { f.Message = f.newBank(houseSeat) }},
	})
}

// Without this rule a house could escape the witnesses of an open bet.
func TestHandoverCannotCloseOutAnUnconvictedPlayer(t *testing.T) {
	f := newDiceFixture(t)
	closeID, bet := f.Send(f.newStayClose(playerSeat)), f.newBet(otherPlayerSeat)
	f.Send(bet)
	barID := f.Send(gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(otherPlayerSeat).step(KindReply, 1), wire.Encode(Close{}), bet.Refs[0]))
	f.Send(gametest.NewMessage(houseSeat, handoverStep, nil, f.rules.calls.last.ID, f.bankID, closeID, barID))
	if depth := f.Table.Depth(); depth != 0 {
		t.Fatalf("the roster's depth is %d, expected 0", depth)
	}
	f.sendLeave(otherPlayerSeat) // in the slot of its bet
	if depth := f.Table.Depth(); depth != 1 {
		t.Fatalf("the roster's depth is %d after the conviction, expected 1", depth)
	}
}

// A player's bet is validated against the Handover that its Ready references.
func TestTwoHandoversConvictOnlyTheHouse(t *testing.T) {
	f := newDiceFixture(t)
	first := f.newHandover(playerSeat)
	second := first
	second.Refs = slices.Clone(first.Refs)
	second.Refs[3] = f.Send(gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(otherPlayerSeat).step(KindReply, 1), wire.Encode(Close{}), f.Send(f.newReady(otherPlayerSeat))))
	for index, handover := range []*game.Message{f.Sign(first), f.Sign(second)} {
		f.Table.RestoreMessage(handover)
		ready := f.Sign(gametest.NewMessage(houseSeat, f.rules.getOrAddChannel(playerSeat).step(KindReply, 0), nil, handover.ID))
		f.Table.RestoreMessage(ready)
		if index == 1 {
			f.Send(gametest.NewMessage(playerSeat, f.rules.getOrAddChannel(playerSeat).step(KindMove, 1), encodeBet("red", 2), ready.ID))
		}
	}
	if convicted := f.Table.ConvictedSeats(); convicted != game.NewSeatSet(houseSeat) {
		t.Fatalf("%v are convicted, expected only the house", f.Table.Nicks(convicted))
	}
}
