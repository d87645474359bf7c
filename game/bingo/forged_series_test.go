package bingo

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// closeBeginBody is the wire format of a Begin that proposes a Close.
type closeBeginBody struct {
	Seats game.SeatSet `cbor:"1,keyasint"`
	dealing.Agenda
}

func useTwoRounds(c *tableConfig) { c.RoundCount = 2 }

// newClose returns a seat's Close in round 1, whose successor has seats 0 and 1.
func (f *bingoFixture) newClose(seat int, mode membership.CloseMode) gametest.Message {
	closing := game.Closing{Round: 1, Mode: mode, Seats: f.Table.Seats()[:2], Settings: f.Table.Charter().Settings}
	return gametest.Message{Seat: seat, UnsignedMessage: f.Table.BuildClose(closing)}
}

func (f *bingoFixture) sendDepart(seat int) game.Hash {
	return f.Send(gametest.Message{Seat: seat, UnsignedMessage: f.Table.Seats()[seat].BuildDepart(1)})
}

// newCloseBegin returns the first Begin of the current term, for a Close. It excludes the departed seats.
func (f *bingoFixture) newCloseBegin(closeID game.Hash) gametest.Message {
	seat := f.Table.Caller()
	return gametest.Message{Seat: seat, UnsignedMessage: f.newBuilder(seat).BuildBegin(dealing.Agenda{IsEnd: true, CloseID: closeID})}
}

// newCloseStart sends the Begin of a Close and a majority's Promises, and returns its Start.
func (f *bingoFixture) newCloseStart(closeID game.Hash) gametest.Message {
	f.begin = &sentBallot{id: f.Send(f.newCloseBegin(closeID))}
	m := f.newStart(&sentDeal{}, 0, 1)
	m.Body = closeID[:]
	return m
}

// electSeat1 makes seat 1 the caller.
func (f *bingoFixture) electSeat1() {
	for _, seat := range []int{1, 2} {
		f.Send(gametest.NewMessage(seat, game.StepID{Kind: wire.KindVote, Ballot: 1}, nil))
	}
}

// sendAlmostFinalDeal sends a deal among seats, and their Accepts. It returns the
// Accept of seat 0 instead of sending it.
func (f *bingoFixture) sendAlmostFinalDeal(seats game.SeatSet) *game.Message {
	f.sendDeal(seats)
	for seat := range seats.All() {
		f.deal.sealIDs = append(f.deal.sealIDs, f.Send(f.newSeal(seat)))
	}
	return f.sendAcceptsExceptFirst(f.Send(f.newStart(f.deal, 0, 1)), seats)
}

// sendAcceptsExceptFirst sends the Accepts of seats other than seat 0, and returns that of seat 0.
func (f *bingoFixture) sendAcceptsExceptFirst(startID game.Hash, seats game.SeatSet) *game.Message {
	for seat := range (seats &^ 1).All() {
		f.Send(f.newVote(dealing.KindAccept, seat, startID))
	}
	return f.Sign(f.newVote(dealing.KindAccept, 0, startID))
}

// finishSuccessorRound plays the first round of a roster of seats 0 and 1, which must call whole decks.
func (f *bingoFixture) finishSuccessorRound() {
	f.round, f.begin = f.Table.Rules().(*Game).rounds[0], nil
	f.Table.RestoreMessage(f.sendAlmostFinalDeal(seatsWithout2))
	f.Send(f.newShare(0))
	f.Send(f.newShare(1))
}

func TestForgedBeginWithAClose(t *testing.T) {
	const closeError, authorError = "valid proposed Close", "expected the opener's, or the caller's"
	editAgenda := func(edit func(*closeBeginBody)) func(*bingoFixture) {
		return func(f *bingoFixture) { editBody(f, edit) }
	}
	runCases(t, func(f *bingoFixture) gametest.Message { return f.newCloseBegin(f.Send(f.newClose(0, game.Proposed))) }, []forgedCase{
		{"no ref", closeError, func(f *bingoFixture) { f.Refs = nil }},
		{"extra ref", "Votes for term 0", func(f *bingoFixture) { f.AppendRefs(f.Table.ID()) }},
		{"charter for a Close", closeError, func(f *bingoFixture) { f.Message = f.newCloseBegin(f.Table.ID()) }},
		{"forced Close", closeError, func(f *bingoFixture) { f.Message = f.newCloseBegin(f.Send(f.newClose(0, game.Forced))) }},
		{"Close of another round", closeError, func(f *bingoFixture) {
			f.Table.RestoreMessage(f.sendAlmostFinalDeal(allSeats))
			f.Send(f.newShare(0))
			f.Send(f.newShare(1))
			f.Round++
		}},
		{"deal", "IsEnd false", editAgenda(func(b *closeBeginBody) { b.IsEnd = false })},
		{"with prizes", "bytes of parameters", editAgenda(func(b *closeBeginBody) { b.Params = wire.Encode(DefaultPrizes("classic")) })},
		{"opener's Close from the next caller", "", func(f *bingoFixture) {
			f.electSeat1()
			f.Message = f.newCloseBegin(f.Refs[0])
		}},
		{"caller's Close with the opener", authorError, func(f *bingoFixture) {
			f.electSeat1()
			f.Message = f.newCloseBegin(f.Send(f.newClose(1, game.Proposed)))
		}},
		{"caller's Close without the opener", "", func(f *bingoFixture) {
			f.electSeat1()
			f.sendDepart(0)
			f.Message = f.newCloseBegin(f.Send(f.newClose(1, game.Proposed)))
		}},
		{"Close of a seat that is not the caller", authorError, func(f *bingoFixture) {
			f.Message = f.newCloseBegin(f.Send(f.newClose(1, game.Proposed)))
			f.AppendRefs(f.sendDepart(0))
			editBody(f, func(b *closeBeginBody) { b.Seats = 0b110 })
		}},
	}, useTwoRounds, useWholeDeckCalls)
}

func TestForgedBeginWithADeparture(t *testing.T) {
	const exclusionError = "without a majority's Lates"
	runCases(t, func(f *bingoFixture) gametest.Message {
		m := f.newBegin(allSeats)
		m.Body, m.Refs = ReplaceSeats(m.Body, seatsWithout2), []game.Hash{f.sendDepart(2)}
		return m
	}, []forgedCase{
		{"Depart that is not referenced", exclusionError, func(f *bingoFixture) { f.Refs = nil }},
		{"another seat's Depart", exclusionError, func(f *bingoFixture) { f.Refs[0] = f.sendDepart(1) }},
		{"forced Close for the opener", "", func(f *bingoFixture) {
			f.Body, f.Refs[0] = ReplaceSeats(f.Body, 0b110), f.Send(f.newClose(0, game.Forced))
		}},
		{"proposed Close for the opener", "Votes for term 0", func(f *bingoFixture) {
			f.Body, f.Refs[0] = ReplaceSeats(f.Body, 0b110), f.Send(f.newClose(0, game.Proposed))
		}},
	})
}

func TestForgedStartWithAClose(t *testing.T) {
	const agendaError = "was not opened for"
	runCases(t, func(f *bingoFixture) gametest.Message { return f.newCloseStart(f.Send(f.newClose(0, game.Proposed))) }, []forgedCase{
		bodyCase,
		{"end of the table", agendaError, func(f *bingoFixture) { f.Body = nil }},
		{"other Close", agendaError, func(f *bingoFixture) { f.Body = new(f.Send(f.newClose(1, game.Proposed)))[:] }},
	})
	const sizeError = "body size is 32 bytes"
	newDealStart := func(f *bingoFixture) gametest.Message { return f.newStart(f.sendSealedDeal(), 0, 1) }
	t.Run("deal", func(t *testing.T) {
		runCases(t, newDealStart, []forgedCase{{"with a Close", sizeError, func(f *bingoFixture) { f.Body = new(f.Table.ID())[:] }}})
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newDealStart, []forgedCase{
			{"Close", sizeError, func(f *bingoFixture) { f.Refs, f.Body = slices.Delete(f.Refs, 1, 4), new(f.Table.ID())[:] }},
		}, useProtocol1)
	})
}

func TestForgedCommitWithASupersededSeal(t *testing.T) {
	runCases(t, func(f *bingoFixture) gametest.Message {
		f.sendDepart(2)
		f.sendAlmostFinalDeal(seatsWithout2)
		f.Send(f.newClose(0, membership.ByDepartures))
		f.round, f.begin = f.Table.Rules().(*Game).rounds[0], nil
		f.sendBegin(seatsWithout2)
		return f.newCommit(1)
	}, []forgedCase{
		{"another seat's Seal", "the author's Seals", func(f *bingoFixture) { f.Refs[1] = f.deal.sealIDs[0] }},
		{"own Commit", "the author's Seals", func(f *bingoFixture) { f.Refs[1] = f.begins[0].commitIDs[1] }},
	})
}

func TestForgedSuccessorSettings(t *testing.T) {
	editSettings := func(edit func(*Settings)) func(*bingoFixture) {
		return func(f *bingoFixture) {
			settings := f.round.settings
			edit(&settings)
			editBody(f, func(body *membership.CloseBody) { body.Settings = wire.Encode(settings) })
		}
	}
	runCases(t, func(f *bingoFixture) gametest.Message { return f.newClose(0, game.Proposed) }, []forgedCase{
		{"other format", "", editSettings(func(s *Settings) { *s = s.WithFormat(ticket.Ball75.Format()) })},
		{"other pace", "only the format can change", editSettings(func(s *Settings) { s.Pace = 0 })},
		{"zero tickets", "tickets, not 0", editSettings(func(s *Settings) { s.Tickets = 0 })},
		{"with a host", "only the format can change", editSettings(func(s *Settings) { s.Hosted = true })},
	})
}

func TestForgedRosterOfOnlyTheOpener(t *testing.T) {
	type fixture = *loneRosterFixture
	gametest.Run(t, func(t *testing.T) fixture {
		f := &loneRosterFixture{t, newTableConfig()}
		f.Values.Tickets = 1
		return f
	}, []gametest.Case[fixture]{
		{"no ticket", "nobody would hold a ticket", func(f fixture) { f.Values.Play = false }},
		{"guests' tickets", "", func(f fixture) { f.Values.Play, f.Values.Tickets = false, 2 }},
		{"hosted", "", func(f fixture) { f.Values.Play, f.Values.Hosted = false, true }},
	})
}

// A loneRosterFixture's input is the settings of a table whose Roster has one seat.
type loneRosterFixture struct {
	t *testing.T
	tableConfig
}

func (f *loneRosterFixture) Validate() error {
	f.Settings = wire.Encode(f.Values)
	lobby := gametest.NewLobby(f.t, f.Charter, forgedGames)
	lobby.Message = gametest.NewMessage(0, game.StepID{Kind: wire.KindRoster}, nil, lobby.AdmitSeats(1)...)
	return lobby.Validate()
}

// newKeyHandover returns the KeyHandover of seat 2 for a new deal. No node can verify its transfer.
func newKeyHandover(f *bingoFixture) gametest.Message {
	body := KeyHandover{seatsWithout2, make([]byte, deck.ComputeTransferSize(2))}
	return gametest.NewMessage(2, f.round.newStepID(KindKeyHandover, 0, 0), wire.Encode(body), f.sendDeal(allSeats).id)
}

func TestForgedKeyHandover(t *testing.T) {
	runCases(t, newKeyHandover, []forgedCase{
		noRefCase, charterRefCase, extraRefCase, dealBallotCase, indexCase, nonCanonicalCase,
		{"too few recipients", "has 96 bytes, expected 64", func(f *bingoFixture) { editBody(f, func(h *KeyHandover) { h.Recipients = 1 }) }},
		{"short transfer", "has 95 bytes, expected 96", func(f *bingoFixture) { editBody(f, func(h *KeyHandover) { h.Transfer = h.Transfer[1:] }) }},
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{{"KeyHandover", "expected one of the game's kinds and a round from 1", func(f *bingoFixture) { f.Message = newKeyHandover(f) }}}, useProtocol1)
	})
}

// newProxyShare returns the Share by seat 1 with the key of seat 2, for a new deal.
func newProxyShare(f *bingoFixture) gametest.Message {
	deal := lookupDeal(f.Table, f.sendDeal(allSeats).id)
	key := must.Get(deal.DecryptKeyShare(2, gametest.DeriveSecret(2)))
	m, _ := f.round.buildShare(deal, f.round.newStepID(KindShare, 0, 3<<proxyShift), 1, key)
	return gametest.Message{Seat: 1, UnsignedMessage: m}
}

func TestForgedShareForADepartedSeat(t *testing.T) {
	setIndex := func(index uint32) func(*bingoFixture) { return func(f *bingoFixture) { f.Index = index } }
	runCases(t, newProxyShare, []forgedCase{
		{"as its author's own", "bad decryption", setIndex(0)},
		{"for another seat", "bad decryption", setIndex(1 << proxyShift)},
		{"another author's proof", "bad decryption", func(f *bingoFixture) { f.Seat = 0 }},
		{"seat outside the roster", "seat 4 holds no key share", setIndex(4 << proxyShift)},
		{"last possible seat", "seat 64 holds no key share", setIndex(wire.MaxSeats << proxyShift)},
		{"seat above limit", rangeError, setIndex((wire.MaxSeats + 1) << proxyShift)},
		{"position after the deck", rangeError, setIndex(3<<proxyShift + forgedDeckSize)},
	})
	t.Run("protocol 1", func(t *testing.T) {
		runCases(t, newFirstBegin, []forgedCase{{"Share", rangeError, func(f *bingoFixture) { f.Message = newProxyShare(f) }}}, useProtocol1)
	})
}

func TestBatchOfSharesForSeatsOutsideTheRosterConvicts(t *testing.T) {
	f := newBingoFixture(t)
	valid := newProxyShare(f)
	batch := []*game.Message{f.Sign(valid)}
	for _, index := range []uint32{4 << proxyShift, wire.MaxSeats << proxyShift, 1<<32 - 1} {
		batch = append(batch, f.Sign(gametest.NewMessage(0, f.round.newStepID(KindShare, 0, int(index)), valid.Body, valid.Refs...)))
	}
	f.Table.RestoreMessages(batch)
	if convicted := f.Table.ConvictedSeats(); convicted != 0b001 {
		t.Errorf("the convicted seats are %#b, expected only seat 0", convicted)
	}
}

func TestWithheldAcceptCannotUndoASuccessorsRound(t *testing.T) {
	for name, withholdAccept := range map[string]func(*bingoFixture) *game.Message{
		"of a deal": func(f *bingoFixture) *game.Message { return f.sendAlmostFinalDeal(seatsWithout2) },
		"of a Close": func(f *bingoFixture) *game.Message {
			return f.sendAcceptsExceptFirst(f.Send(f.newCloseStart(f.Send(f.newClose(0, game.Proposed)))), seatsWithout2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBingoFixture(t, useWholeDeckCalls)
			f.sendDepart(2)
			accept := withholdAccept(f)
			f.Send(f.newClose(0, membership.ByDepartures))
			f.finishSuccessorRound()
			expectedHash := f.Table.BuildReport(1).BaseVerdict().ResultHash
			f.Table.IngestMessage(accept)

			var file bytes.Buffer
			if err := f.Table.Transcript().Write(&file, gametest.DeriveSecret(1)); err != nil {
				t.Fatal(err)
			}
			lines := bytes.SplitAfter(file.Bytes(), []byte("\n"))
			slices.Reverse(lines[2 : len(lines)-2])
			audit := must.Get(game.Audit(bytes.NewReader(bytes.Join(lines, nil)), forgedGames))
			for _, table := range []*game.Table{f.Table, audit.Table} {
				v := table.BuildReport(1).BaseVerdict()
				if v.Status != game.Finished || v.ResultHash != expectedHash || len(v.Convicted) != 1 || v.Convicted[0].Nick != "alice" {
					t.Errorf("got verdict %+v, expected the successor's finished round and alice convicted", v)
				}
			}
		})
	}
}

func TestSuccessorListsEverySealedDealOfTheClosedRoster(t *testing.T) {
	for name, closeRoster := range map[string]func(*bingoFixture){
		"a deal in a ballot above the Close's": func(f *bingoFixture) {
			accept := f.sendAcceptsExceptFirst(f.Send(f.newCloseStart(f.Send(f.newClose(0, game.Proposed)))), seatsWithout2)
			f.sendDeal(seatsWithout2)
			f.Send(f.newSeal(1))
			f.Table.IngestMessage(accept)
			f.finishSuccessorRound()
		},
		"a deal that becomes final too late": func(f *bingoFixture) {
			accept := f.sendAlmostFinalDeal(seatsWithout2)
			f.Send(f.newClose(0, membership.ByDepartures))
			f.finishSuccessorRound()
			f.Table.IngestMessage(accept)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBingoFixture(t, useWholeDeckCalls)
			f.sendDepart(2)
			closeRoster(f)
			v := f.Table.BuildReport(1).(*Verdict)
			if v.Status != game.Finished || len(v.Dropped) != 1 || !v.Dropped[0].Opened || v.DroppedHash == (game.Hash{}) {
				t.Errorf("round 1 is %s with dropped deals %+v, expected finished with one sealed deal", v.Status, v.Dropped)
			}
		})
	}
}

func TestSuccessorsRoundStaysIfTheClosedRosterFinishesItToo(t *testing.T) {
	f := newBingoFixture(t, useWholeDeckCalls)
	f.sendDepart(2)
	accept := f.sendAlmostFinalDeal(seatsWithout2)
	late := []*game.Message{accept, f.Sign(f.newShare(0)), f.Sign(f.newShare(2))}
	f.Send(f.newClose(0, membership.ByDepartures))
	f.finishSuccessorRound()
	expectedHash := f.Table.BuildReport(1).BaseVerdict().ResultHash
	f.Table.RestoreMessages(late)

	var file bytes.Buffer
	if err := f.Table.Transcript().Write(&file, gametest.DeriveSecret(1)); err != nil {
		t.Fatal(err)
	}
	audit := must.Get(game.Audit(&file, forgedGames))
	if v := f.Table.BuildReport(1).BaseVerdict(); v.ResultHash != expectedHash || audit.Status != game.AuditForked {
		t.Errorf("got verdict %+v and audit status %s, expected the successor's result and %s", v, audit.Status, game.AuditForked)
	}
}

func TestSeatThatVotedUnderAnOverriddenRosterLeavesUnconvicted(t *testing.T) {
	f := newBingoFixture(t)
	f.sendDepart(2)
	accept := f.sendAlmostFinalDeal(seatsWithout2)
	f.Send(f.newClose(0, membership.ByDepartures))
	f.round, f.begin = f.Table.Rules().(*Game).rounds[0], nil
	f.Send(f.newVote(dealing.KindAccept, 1, f.Send(f.newCloseStart(f.Send(f.newClose(0, game.Proposed))))))
	f.Table.IngestMessage(accept)

	leave(t, f.Table, 1)
	if f.Table.ConvictedSeats().Has(1) || !f.Table.DepartedSeats().Has(1) {
		t.Errorf("got convictions %+v, expected a Depart of seat 1 and none of it", f.Table.ListConvictions(0b010))
	}
}

// leave runs a machine for the key with keyIndex until it has executed [game.Leave].
func leave(t *testing.T, table *game.Table, keyIndex int) {
	machine := game.NewMachine(table, nil)
	machine.AttachSeat(gametest.DeriveSecret(keyIndex), nil)
	if err := machine.SubmitCommand(game.Leave{}); err != nil {
		t.Fatal(err)
	}
	machine.Step(time.Time{}, true)
	machine.Step(time.Time{}.Add(time.Minute), true)
}

func TestLatecomerThatLeavesIsNotConvicted(t *testing.T) {
	for name, isOverridden := range map[string]bool{"at its first step after a restart": false, "after its roster is overridden": true} {
		t.Run(name, func(t *testing.T) {
			f := newBingoFixture(t)
			f.sendDepart(2)
			accept := f.sendAlmostFinalDeal(seatsWithout2)
			closing := f.newClose(0, membership.ByDepartures)
			closing.Refs = slices.Insert(closing.Refs, 2, f.SendJoin(3, game.Applicant{Card: gametest.NewCard(3), Nick: "dave"}))
			closing.Body = wire.Encode(membership.CloseBody{SeatCount: 3, Settings: f.Table.Charter().Settings})
			f.Send(closing)
			successor := f.Table.Rules().(*Game)
			f.round, f.begin = successor.rounds[0], nil
			f.Send(f.newVote(dealing.KindAccept, 3, f.Send(f.newCloseStart(f.Send(f.newClose(0, game.Proposed))))))
			if isOverridden {
				f.Table.IngestMessage(accept)
			}

			leave(t, f.Table, 3)
			if convictions := successor.table.ListConvictions(0b100); len(convictions) > 0 || !successor.table.Seats()[2].HasDeparted() {
				t.Errorf("got convictions %+v, expected a Depart and none", convictions)
			}
		})
	}
}
