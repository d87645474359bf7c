package dealing

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

type beginBody struct {
	Seats game.SeatSet `cbor:"1,keyasint"`
	Agenda
	NeedsDice bool `cbor:"5,keyasint,omitempty"` // in place of phones
}

// A begin opens a ballot and, unless its agenda is the end of the table, a new deal.
type begin struct {
	Ballot
	id        game.Hash
	turnOrder []int            // Seats, ascending
	holders   game.SeatSet     // the seats that are dealt key shares
	shareKeys []deck.PublicKey // of holders

	promises       map[int]*promise // the first from each seat
	promisedSeats  game.SeatSet
	commits        []*commit // in turn order, the first from each seat
	committedSeats game.SeatSet
	lastShuffle    *shuffle // the end of the longest chain, or nil
	start          *start   // the first, or nil
}

func (b *begin) compare(other *begin) int {
	return cmp.Or(cmp.Compare(b.Number, other.Number), b.id.Compare(other.id))
}

// checkIncluded returns an error if the ballot excludes seat.
func (b *begin) checkIncluded(seat int) error {
	if !b.Seats.Has(seat) {
		return fmt.Errorf("seat %d is excluded from ballot %d", seat+1, b.Number)
	}
	return nil
}

// checkCaller returns an error unless seat is the ballot's caller.
func (b *begin) checkCaller(seat int) error {
	if seat != b.Caller {
		return fmt.Errorf("the caller of ballot %d is seat %d, not seat %d", b.Number, b.Caller+1, seat+1)
	}
	return nil
}

// checkHolder returns an error if seat was dealt no key share, which is the
// case for an excluded seat in protocol 1.
func (b *begin) checkHolder(seat int) error {
	if !b.holders.Has(seat) {
		return fmt.Errorf("seat %d holds no key share in ballot %d", seat+1, b.Number)
	}
	return nil
}

// BuildBegin opens the caller's next ballot. The first of a term references the
// term's votes; a later one, the previous Begin and a Drop or a majority's Lates in it.
// Both then reference their Close, if any, and the Departs and Lates that justify their exclusions.
func (builder Builder) BuildBegin(agenda Agenda) game.UnsignedMessage {
	r := builder.round
	body := beginBody{r.selectNextSeats(), agenda, !agenda.IsEnd && r.needsDice(noBallot)}
	m := game.UnsignedMessage{StepID: r.newStepID(KindBegin, r.table.Term()<<attemptBits, 0), Refs: r.table.ElectionCertificate(), Body: wire.Encode(body)}
	if previous := r.currentBegin(); previous != nil {
		m.Ballot, m.Refs = previous.Number+1, []game.Hash{previous.id}
		if dropped := previous.findDrop(); dropped != nil {
			m.Refs = append(m.Refs, dropped.id)
		}
		for seat := range r.findAbandoningSeats(previous.Number).All() {
			m.Refs = append(m.Refs, r.lookupReports(previous.Number).latestByAuthor[seat].id)
		}
	}
	if agenda.CloseID != (game.Hash{}) {
		m.Refs = append(m.Refs, agenda.CloseID)
	}
	excluded := r.table.AllSeats() &^ body.Seats
	m.Refs = append(m.Refs, r.table.ListDepartureIDs(excluded, int(r.config.RoundNumber))...)
	if excluded&^r.table.DepartedSeats() == 0 {
		return m
	}
	for seat := range r.table.countedSeats().All() {
		if author := r.reporters[seat]; author != nil && !slices.Contains(m.Refs, author.largestReport.id) {
			m.Refs = append(m.Refs, author.largestReport.id)
		}
	}
	return m
}

func (r *Round) validateBegin(m *game.Message, seat int) (applyFunc, error) {
	t := r.table
	if err := m.CheckStep(r.newStepID(KindBegin, m.Ballot, 0)); err != nil {
		return nil, err
	}
	if term := extractTerm(m.Ballot); seat != t.CallerOf(term) {
		return nil, fmt.Errorf("the caller of term %d is seat %d, not seat %d", term, t.CallerOf(term)+1, seat+1)
	}
	body, err := wire.Decode[beginBody](m.Body)
	if err != nil {
		return nil, err
	}
	if body.Seats&^t.AllSeats() != 0 || !t.IsMajority(body.Seats) {
		return nil, fmt.Errorf("seats %#b are not a majority of the roster's %d", body.Seats, len(t.Seats()))
	}
	cutMethod := r.config.CutMethod
	if body.NeedsDice {
		if cutMethod != CutByPhones {
			return nil, fmt.Errorf("the Begin replaces phones with dice, and the table's cut method is %q", cutMethod)
		}
		cutMethod = CutByDice
	}
	refs := m.Refs
	if body.CloseID == (game.Hash{}) {
		err = r.config.Rules.ValidateAgenda(body.Agenda)
	} else {
		refs, err = r.checkCloseAgenda(m, seat, body)
	}
	if err != nil {
		return nil, err
	}
	holders, checkRefs := t.AllSeats(), r.checkJustification
	if t.isProtocol1() {
		holders, checkRefs = body.Seats, r.checkProtocol1Justification
	}
	if err := checkRefs(m, refs, body.Seats); err != nil {
		return nil, err
	}
	return func(effects *Effects) {
		b := r.addBegin(m.ID, Ballot{body.Agenda, m.Ballot, seat, body.Seats, cutMethod}, holders)
		if b == r.currentBegin() && !b.IsEnd && len(r.finalDeals) == 0 {
			effects.BegunBallot = &b.Ballot
		}
	}, nil
}

func (r *Round) addBegin(id game.Hash, ballot Ballot, holders game.SeatSet) *begin {
	b := &begin{
		Ballot: ballot, id: id, turnOrder: slices.Collect(ballot.Seats.All()), holders: holders,
		promises: map[int]*promise{}, commits: make([]*commit, ballot.Seats.Len()),
	}
	for holder := range holders.All() {
		b.shareKeys = append(b.shareKeys, r.table.Seats()[holder].ShareKey)
	}
	r.begunBallots[b.Number] = true
	r.begins[id] = b
	r.sortedBegins = insertSorted(r.sortedBegins, b, (*begin).compare)
	return b
}

// checkJustification validates a Begin's ballot and exclusions against its refs
// alone, so that every node reaches the same result whatever else it stores.
func (r *Round) checkJustification(m *game.Message, refs []game.Hash, seats game.SeatSet) error {
	reports, rest := partitionRefs(refs, r.timeoutReports)
	departed, rest := r.table.PartitionDepartureRefs(rest)
	if err := r.checkBallot(m, rest, reports); err != nil {
		return err
	}
	reported := reportsByAuthor{}
	for _, report := range reports {
		reported[report.author] |= report.Reported
	}
	if unjustified := r.table.AllSeats() &^ seats &^ departed &^ r.table.findMajorityReported(reported); unjustified != 0 {
		return fmt.Errorf("excludes %s without a majority's Lates", r.table.formatNicks(unjustified))
	}
	return nil
}

// checkBallot validates that a Begin's ballot may be opened. refs are those
// other than the Lates in reports.
func (r *Round) checkBallot(m *game.Message, refs []game.Hash, reports []*timeoutReport) error {
	if extractAttempt(m.Ballot) == 0 {
		return r.table.VerifyElectionCertificate(extractTerm(m.Ballot), refs)
	}
	previous := m.Ballot - 1
	drops, refs := partitionRefs(refs, r.drops)
	if b := lookupSingleRef(refs, r.begins); b == nil || b.Number != previous {
		return newRefsError(m, fmt.Sprintf("the Begin of ballot %d, and Lates", previous))
	}
	if slices.ContainsFunc(drops, func(dropped *drop) bool { return dropped.deal.begin.Number == previous }) {
		return nil
	}
	var authors game.SeatSet
	for _, report := range reports {
		if report.ballot == previous {
			authors |= game.NewSeatSet(report.author)
		}
	}
	if !r.table.IsMajority(authors) {
		return fmt.Errorf("%d of %d seats abandoned ballot %d, expected a majority", authors.Len(), len(r.table.Seats()), previous)
	}
	return nil
}
