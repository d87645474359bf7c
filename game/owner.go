package game

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The owner of a roster is its first seat: the opener or, once that has gone, the
// caller that replaced it. It admits and removes seats, and closes the roster.

// ErrNotOpener rejects an owner's command from any other node.
var ErrNotOpener = errors.New("only the opener can do that")

// ownerRequests are the owner's commands that have not taken effect yet. They
// are not stored, so a restart discards them.
type ownerRequests struct {
	startEarly    bool
	approvedIDs   map[Hash]bool // by application
	removals      []*Seat
	settings      []byte // nil for no change
	isEnd         bool
	endAfterRound int
	isForce       bool
}

func (m *Machine) isOwner() bool { return m.signingKey != nil && m.selfID == m.table.Owner() }

// submitOwnerCommand validates and records a command that only the owner may submit.
func (m *Machine) submitOwnerCommand(command Command) error {
	t, requests := m.table, &m.requests
	switch {
	case !m.isOwner():
		return ErrNotOpener
	case t.IsOver():
		return fmt.Errorf("table %s is over", t.Charter().Name)
	}
	switch c := command.(type) {
	case StartEarly:
		return m.CloseRosterEarly()
	case RemoveSeat:
		return m.requestRemoval(c.Nick)
	case AdmitApplicant:
		applicants := t.listAdmissibleApplicants()
		applicant := findByNick(applicants, c.Nick)
		if applicant == nil {
			return newUnknownNickError(c.Nick, applicants)
		}
		requests.approvedIDs[applicant.ApplicationID()] = true
	case ChangeSettings:
		return m.requestSettings(c.Settings)
	case EndSeries:
		m.requestEnd()
	}
	return nil
}

// CloseRosterEarly makes the opener close the first roster with the seats that are taken.
func (m *Machine) CloseRosterEarly() error {
	switch {
	case !m.isOwner():
		return ErrNotOpener
	case m.table.HasRoster():
		return fmt.Errorf("table %s has begun already", m.table.Charter().Name)
	}
	err := m.table.members.CheckRosterSeats(m.table.ListStayingSeats())
	m.requests.startEarly = err == nil
	return err
}

func (m *Machine) requestRemoval(nick string) error {
	t := m.table
	candidates := slices.Concat(t.ListStayingSeats(), t.members.ListWaitingApplicants(t.Roster))
	candidates = slices.DeleteFunc(candidates, func(seat *Seat) bool { return seat.ID == m.selfID })
	seat := findByNick(candidates, nick)
	switch {
	case t.HasRoster() && !t.isReconfigurable():
		return fmt.Errorf("the seats of %s are fixed once the table has begun", t.Charter().Game)
	case seat == nil:
		return newUnknownNickError(nick, candidates)
	}
	rest := slices.DeleteFunc(t.ListStayingSeats(), func(other *Seat) bool { return other == seat })
	if err := t.members.CheckRosterSeats(rest); err != nil && t.HasRoster() {
		return fmt.Errorf("the table cannot go on without %s: %w", seat.Nick, err)
	}
	m.requests.removals = append(m.requests.removals, seat)
	return nil
}

func newUnknownNickError(nick string, candidates []*Seat) error {
	var nicks []string
	for _, seat := range candidates {
		nicks = append(nicks, seat.Nick)
	}
	if len(nicks) == 0 {
		return fmt.Errorf("%.40q matches nobody: the command applies to no seat or applicant now", nick)
	}
	return fmt.Errorf("%.40q matches nobody, expected one of %s", nick, strings.Join(nicks, ", "))
}

func (m *Machine) requestSettings(settings []byte) error {
	t := m.table
	if !t.HasRoster() || !t.isReconfigurable() {
		return errors.New("the rules can change only between the rounds of a table that has begun")
	}
	trial := &Closing{Round: t.rules.LastRound(), Seats: t.Seats(), Settings: settings}
	if _, err := t.newSuccessor(t.epoch, trial); err != nil {
		return err
	}
	m.requests.settings = settings
	return nil
}

// requestEnd ends the table after the round in progress, or calls it off before the first roster.
func (m *Machine) requestEnd() {
	if !m.table.HasRoster() {
		m.presence.isLeaving = true
		return
	}
	m.requests.isEnd, m.requests.endAfterRound = true, m.Round()
	if !m.epoch().computeProgress(m.Round()).HasBegun {
		m.requests.endAfterRound--
	}
}

func (m *Machine) isApproved(applicant *Seat) bool {
	return !m.table.needsApproval(applicant) || m.requests.approvedIDs[applicant.ApplicationID()]
}

// sendOwnerMessages sends the due Remove, Admit and Roster messages.
func (m *Machine) sendOwnerMessages() {
	t := m.table
	for _, seat := range m.requests.removals {
		index := uint32(0)
		for t.hasSigned(t.Scope(), m.selfID, membership.BuildRemove(seat, index).StepID) {
			index++
		}
		m.signOnce(t.Scope(), membership.BuildRemove(seat, index))
	}
	m.requests.removals = nil
	if next, isDue := t.members.NextSeatingMessage(m.requests.startEarly, m.isApproved); isDue {
		m.signOnce(t.tableID, next)
	}
}

// sendCloseIfDue closes the current roster if this seat may, and if its seats or
// settings should change.
func (m *Machine) sendCloseIfDue() {
	t := m.table
	seat, isSeated := t.SeatOf(m.selfID)
	if !isSeated || !t.HasRoster() || m.epoch() != t.epoch || t.next != nil {
		return
	}
	round := t.rules.LastRound()
	isEnd := m.requests.isEnd && round > m.requests.endAfterRound
	if !t.isReconfigurable() {
		m.presence.isLeaving = m.presence.isLeaving || (isEnd && round == m.Round())
		return
	}
	// The end is signed before this seat concludes the previous round, so that the caller has it in time.
	progress := t.computeProgress(round)
	if (round != m.Round() && !isEnd) || progress.Status != Unfinished || progress.IsCommitted || progress.IsUnplayed {
		return
	}
	mode, mayClose := m.selectCloseMode(seat, round)
	if !mayClose || (progress.HasBegun && !isEnd && t.DepartedSeats() == 0) {
		return
	}
	if closing, isChange := m.planClosing(round, mode, isEnd, t.findVanishedSeats(round)); isChange {
		m.signOnce(t.Scope(), t.BuildClose(closing))
	}
}

// selectCloseMode returns how seat may close the current roster in round, if it may.
func (m *Machine) selectCloseMode(seat, round int) (mode membership.CloseMode, mayClose bool) {
	t := m.table
	policy, abstaining := t.describeSeatPolicy(), t.FindAbstainingSeats(round)
	// A vote of this seat may have helped to decide the round, unless the rest are no majority.
	mayHaveDecided := t.activity.findLastVoteRound(seat) >= round && t.IsMajority(t.AllSeats()&^abstaining)
	senior, _ := t.FindSeniorSeat(abstaining)
	if policy.CanAbandonRound && seat == senior && t.IsMajority(abstaining|NewSeatSet(seat)) && !mayHaveDecided {
		return membership.ByDepartures, true
	}
	isOwnerGone := (t.DepartedSeats() | t.findVanishedSeats(round)).Has(0)
	return membership.Proposed, seat == 0 || (isOwnerGone && seat == t.Caller())
}

// planClosing returns the successor that omits the seats in omitted, and whether
// it is valid and differs from the current roster.
func (m *Machine) planClosing(round int, mode membership.CloseMode, isEnd bool, omitted SeatSet) (closing Closing, isChange bool) {
	t := m.table
	ownSeat, _ := t.SeatOf(m.selfID)
	self := t.Seats()[ownSeat]
	closing = Closing{Round: round, Mode: mode, IsEnd: isEnd, Seats: []*Seat{self}, Settings: t.epoch.Charter().Settings}
	if isEnd {
		return closing, true
	}
	if m.requests.settings != nil {
		closing.Settings = m.requests.settings
	}
	omitted |= t.DepartedSeats()
	// A Close must seat its author, even one that the previous owner has removed.
	staying := slices.DeleteFunc(slices.Clone(t.Seats()), func(seat *Seat) bool {
		index, _ := t.SeatOf(seat.ID)
		return seat != self && (omitted.Has(index) || t.IsRemoved(seat))
	})
	seats := m.appendApplicants(staying)
	isChange = !slices.Equal(seats, t.Seats()) || !slices.Equal(closing.Settings, t.epoch.Charter().Settings)
	// A convict causes no change by itself, since the rules exclude it from each round.
	seats = slices.DeleteFunc(seats, func(seat *Seat) bool { return seat != self && t.isHolderConvicted(seat) })
	closing.Seats = moveOwnerFirst(seats, t.members.Opener(), m.selfID)
	return closing, isChange && t.CanHaveSuccessor() && t.members.CheckRosterSeats(closing.Seats) == nil
}

// appendApplicants adds the approved applicants that fit to seats.
func (m *Machine) appendApplicants(seats []*Seat) []*Seat {
	for _, applicant := range m.table.listAdmissibleApplicants() {
		others := slices.DeleteFunc(slices.Clone(seats), func(seat *Seat) bool { return seat.ID == applicant.ID })
		if m.isApproved(applicant) && m.table.members.CheckAdmission(others, applicant) == nil {
			seats = append(others, applicant) //nolint:gocritic // others is a copy of seats
		}
	}
	return seats
}

// moveOwnerFirst moves the first of candidates that has a seat to index 0.
func moveOwnerFirst(seats []*Seat, candidates ...SeatID) []*Seat {
	for _, id := range candidates {
		if index := slices.IndexFunc(seats, func(seat *Seat) bool { return seat.ID == id }); index >= 0 {
			return slices.Concat(seats[index:index+1], seats[:index], seats[index+1:])
		}
	}
	return seats
}

func (e *epoch) findVanishedSeats(round int) SeatSet {
	return e.rules.(Reconfigurable).FindVanishedSeats(round)
}

// expectsClose reports whether another seat, as the owner, has reason to close the roster now.
func (m *Machine) expectsClose() bool {
	t := m.table
	if m.isOwner() || m.epoch() != t.epoch || !t.isReconfigurable() {
		return false
	}
	return len(t.ListStayingSeats()) < len(t.Seats()) || t.findVanishedSeats(m.Round()) != 0 ||
		slices.ContainsFunc(t.listAdmissibleApplicants(), m.isApproved)
}

func (t *Table) isReconfigurable() bool {
	_, ok := t.path[0].rules.(Reconfigurable)
	return ok && t.Protocol() != wire.Protocol1
}
