package dice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Verdict is the result of a table.
type Verdict struct {
	game.Verdict
	House string                 `json:"house"`
	Bets  []Record               `json:"bets"`  // player by player
	Chips map[string]wager.Chips `json:"chips"` // net gains, the house's too
	Owed  []Placed               `json:"owed"`  // bets that the house has not answered

	players []string
}

// Summary implements [game.Report].
func (v *Verdict) Summary() string {
	var gains []string
	for _, nick := range append([]string{v.House}, v.players...) {
		gains = append(gains, fmt.Sprintf("%s %+d", v.FormatName(nick), v.Chips[nick]))
	}
	bets := fmt.Sprint(len(v.Bets), " bets")
	if len(v.Bets) == 1 {
		bets = "1 bet"
	}
	text := fmt.Sprintf("after %s, %s", bets, strings.Join(gains, ", "))
	if v.Status != game.Finished {
		return fmt.Sprintf("%s (%s); %s", v.Status, v.Reason, text)
	}
	return text
}

// activityStep returns a step that changes with each message from the house or a
// player.
func (g *Game) activityStep() game.StepID { return game.StepID{Round: round, Index: g.messageCount} }

// ComputeProgress implements [game.Rules]. Its cost is linear in the channel count, and
// independent of the bet count.
//
// No wait is unbounded. Liveness checks keep a table with a live house from
// being abandoned, however long its players take.
func (g *Game) ComputeProgress(int) game.Progress {
	p := game.Progress{Events: g.events, Status: game.Finished, IsAwaitingConfirmations: true, IsFinal: true}
	phases := map[Phase]game.SeatSet{}
	isHouseActive := !g.isHouseGone()
	awaitsHandover := len(g.handovers) > 0 || (isHouseActive && !g.calls.isEnd() && g.hasNoChannel())
	for seat := range g.playerSeats().All() {
		channel := g.getOrAddChannel(seat)
		s := channel.computeState()
		phases[s.phase] |= game.NewSeatSet(seat)
		// After a call for a handover, the house's Close says whether the table finishes.
		awaitsHandover = awaitsHandover || s.isStaying || channel.handoverCloseID != (game.Hash{}) || (isHouseActive && s.unclosed && g.calls.isHandover())
		p.IsAwaitingConfirmations = p.IsAwaitingConfirmations && !s.isStaying && (s.phase == Over || s.timedOut)
		p.IsFinal = p.IsFinal && s.phase == Over && !s.unclosed && !s.isStaying
	}
	p.Wait = game.Wait{Step: g.activityStep(), PendingSeats: game.NewSeatSet(g.houseSeat())}
	switch timeout := g.table.Charter().MessageTimeout; {
	case phases[Waiting] != 0:
		p.Wait.Description = "an answer"
	case phases[Unready] != 0 && g.previous != nil:
		p.Wait.Description = "the opening balances"
	case phases[Unready] != 0:
		p.Wait.Description, p.Wait.ExpectedDuration = "the house's key", keyGenerationTimeout
	case phases[Ready] != 0 && g.calls.isHandover():
		p.Wait.Description, p.Wait.PendingSeats = "a reply to the change of seats", phases[Ready]
	case phases[Ready] != 0:
		p.Wait.Description, p.Wait.PendingSeats, p.Wait.ExpectedDuration = "a bet", phases[Ready], timeout
	case phases[Barred] != 0:
		p.Wait.Description = "the house's last word"
	case awaitsHandover:
		p.Wait.Description, p.IsFinal, p.IsAwaitingConfirmations = "the change of seats", false, false
	default:
		g.concludeProgress(&p)
	}
	if p.Wait.Description != "" {
		p.Status = game.Unfinished // with no Revision, or each bet after a pause would repeat the verdict
	}

	// The roster may be closed between any two bets, so HasBegun stays unset.
	// Only a Handover replaces it, and departures never make it unplayed.
	isFixed := g.table.Protocol() == wire.Protocol1 || p.Status != game.Unfinished || len(g.handovers) > 0 || !g.table.CanContinue()
	p.IsCommitted = isFixed && !g.isHandedOver()
	return p
}

// concludeProgress completes p, in which this roster's channels are over, with the channels of all rosters.
func (g *Game) concludeProgress(p *game.Progress) {
	resultCount := 0
	for _, roster := range g.listRosters() {
		resultCount += roster.resultCount
		for seat := range roster.playerSeats().All() {
			s := roster.getOrAddChannel(seat).computeState()
			if s.open != nil {
				p.Wait.Description, p.IsFinal = "an answer", false
				p.IsAwaitingConfirmations = p.IsAwaitingConfirmations && s.timedOut // witnesses may yet certify it
				return
			}
			if s.forked {
				p.Status = game.Forked
			}
		}
	}
	p.Wait, p.Revision = game.Wait{}, resultCount
}

// BuildReport implements [game.Rules].
func (g *Game) BuildReport(int) game.Report {
	v := &Verdict{House: g.nick(g.houseSeat()), Bets: []Record{}, Owed: []Placed{}}
	v.Status, v.Chips = g.ComputeProgress(round).Status, map[string]wager.Chips{v.House: 0}
	var holders []*holderReport
	absent := g.FindAbsentSeats()
	for _, roster := range g.listRosters() {
		if roster.FindAbsentSeats().Has(roster.houseSeat()) {
			absent |= game.NewSeatSet(g.houseSeat())
		}
		for seat := range roster.playerSeats().All() {
			var holder *holderReport
			holders, holder = getOrAddHolder(holders, roster.table.Seats()[seat])
			v.addChannel(holder, roster.getOrAddChannel(seat))
		}
	}
	v.Absent = g.table.Nicks(absent)
	for _, holder := range holders {
		v.players, v.Bets = append(v.players, holder.name), append(v.Bets, holder.bets...)
		if _, isSeated := g.table.SeatOf(holder.seat.ID); holder.isAbsent && !isSeated {
			v.Absent = append(v.Absent, holder.name)
		}
	}
	g.addFormerConvictions(v)
	var owed []string
	for _, placed := range v.Owed {
		owed = append(owed, fmt.Sprintf("bet %d of %s", placed.Index, placed.Player))
	}
	if v.Status == game.Forked {
		v.Reason = "one player's bets have two histories"
	} else if len(owed) > 0 {
		v.Reason = v.House + " owes an answer to " + strings.Join(owed, " and ")
	}
	return v
}

// A holderReport is one card holder's part of a verdict.
type holderReport struct {
	seat     *game.Seat // its latest
	name     string     // its first nick, made unique
	bets     []Record
	isAbsent bool // at the end of its latest channel
}

// getOrAddHolder returns holders with an element for seat's holder, and that element.
func getOrAddHolder(holders []*holderReport, seat *game.Seat) ([]*holderReport, *holderReport) {
	for _, holder := range holders {
		if holder.seat.HasSameHolder(seat) {
			holder.seat = seat
			return holders, holder
		}
	}
	holder := &holderReport{seat: seat, name: seat.Nick}
	for suffix := 2; slices.ContainsFunc(holders, func(other *holderReport) bool { return other.name == holder.name }); suffix++ {
		holder.name = fmt.Sprintf("%s (%d)", seat.Nick, suffix)
	}
	return append(holders, holder), holder
}

// addChannel adds one of holder's channels to v and holder.
func (v *Verdict) addChannel(holder *holderReport, channel *playerChannel) {
	s, from := channel.computeState(), len(holder.bets)
	var gain wager.Chips
	for _, r := range channel.walkBetsBackward {
		r.Player = holder.name
		holder.bets = append(holder.bets, r)
		gain += r.Payout - r.Stake
	}
	slices.Reverse(holder.bets[from:])
	holder.isAbsent = s.absent.Has(channel.seat) && !holder.seat.HasDeparted()
	v.Chips[holder.name] += gain
	v.Chips[v.House] -= gain
	if s.last != nil {
		v.ResultHash = wire.HashWithDomain("dice/basis", v.ResultHash[:], s.last.id[:], wire.Encode(gain))
	}
	if s.open != nil {
		placed := channel.newPlaced(s.open)
		placed.Player = holder.name
		v.Owed = append(v.Owed, placed)
	}
}

// addFormerConvictions adds to v, and to its audit code, the convicts that only earlier rosters have.
func (g *Game) addFormerConvictions(v *Verdict) {
	for successor := g; successor.previous != nil; successor = successor.previous {
		table := successor.previous.table
		for seat := range table.ConvictedSeats().All() {
			id := table.Seats()[seat].ID
			if _, isSeated := successor.table.SeatOf(id); !isSeated {
				v.Convicted = append(v.Convicted, table.ListConvictions(game.NewSeatSet(seat))...)
				v.DroppedHash = wire.HashWithDomain("dice/convict", v.DroppedHash[:], id[:])
			}
		}
	}
}

// FindAbsentSeats implements [game.AbsenceReporter].
func (g *Game) FindAbsentSeats() (absent game.SeatSet) {
	for seat := range g.playerSeats().All() {
		absent |= g.getOrAddChannel(seat).computeState().absent
	}
	return absent &^ (g.table.DepartedSeats() & g.playerSeats())
}
