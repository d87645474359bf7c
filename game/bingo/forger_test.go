package bingo

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Forger builds messages that a seat could sign, ignoring the rules that an
// honest player follows and whatever the seat has signed before.
type Forger struct {
	Table  *game.Table
	Round  int
	Seat   int
	Secret game.Secret
	Rand   *rand.Rand
	// Victims are the seats that it prefers to report and to exclude.
	Victims game.SeatSet
}

// ForgeableKinds are the kinds that [Forger.ForgeMessage] builds.
var ForgeableKinds = []game.Kind{
	wire.KindVote, dealing.KindLate, dealing.KindBegin, dealing.KindPromise, dealing.KindCommit, dealing.KindComplaint,
	dealing.KindShuffle, dealing.KindSeal, dealing.KindStart, dealing.KindAccept, dealing.KindConfirm,
	KindCall, KindShare, KindWinner, dealing.KindLeave,
}

// ForgeMessage returns a random message of one kind, which may be invalid. It
// returns false if the table has nothing that such a message could reference.
func (f Forger) ForgeMessage(kind game.Kind) (game.UnsignedMessage, bool) {
	r := f.round()
	switch kind {
	case wire.KindVote:
		return game.UnsignedMessage{Kind: kind, Ballot: f.Table.Term() + 1 + f.Rand.Uint32N(2)}, f.Table.WhitelistedSeats().Len() > 1
	case dealing.KindBegin:
		return f.forgeBegin()
	case dealing.KindLeave:
		return f.omitAccepts(f.newBuilder().BuildLeave(), 0), true
	case KindCall:
		return r.buildCall(1 + f.Rand.IntN(r.settings.Format.Deck)/r.countBallsPerCall()), true
	case dealing.KindLate:
		return f.forgeLate(), true
	case dealing.KindAccept, dealing.KindConfirm:
		return forgeForOne(f, f.listByBallot(dealing.KindStart), func(start *game.Message) (game.UnsignedMessage, bool) {
			return game.UnsignedMessage{StepID: r.newStepID(kind, start.Ballot, 0), Refs: []game.Hash{start.ID}}, true
		})
	case dealing.KindCut:
		return f.forgeCut()
	case dealing.KindSeal, KindShare, KindWinner, KindAnnotation, KindKeyShare:
		return forgeForOne(f, f.listDeals(), func(d *dealing.Deal) (game.UnsignedMessage, bool) { return f.forgeForDeal(kind, d) })
	default:
		return forgeForOne(f, f.listByBallot(dealing.KindBegin), func(begin *game.Message) (game.UnsignedMessage, bool) { return f.forgeForBallot(kind, begin) })
	}
}

// forgeForOne calls build with one of subjects, the last half of the time.
func forgeForOne[T any](f Forger, subjects []T, build func(T) (game.UnsignedMessage, bool)) (game.UnsignedMessage, bool) {
	if len(subjects) == 0 {
		return game.UnsignedMessage{}, false
	}
	return build(subjects[min(f.Rand.IntN(2*len(subjects)), len(subjects)-1)])
}

func (f Forger) round() *round { return lookupRound(f.Table, f.Round) }

func (f Forger) newBuilder() dealing.Builder { return f.round().dealing.NewBuilder(f.Seat, f.Secret) }

func (f Forger) flipCoin() bool { return f.Rand.IntN(2) == 0 }

func (f Forger) chooseSeats() game.SeatSet {
	random := game.SeatSet(f.Rand.Uint64()) & f.Table.AllSeats()
	return []game.SeatSet{f.Victims, f.Victims, f.Victims, 0, random}[f.Rand.IntN(5)]
}

func (f Forger) findAuthorSeat(m *game.Message) int {
	seat, _ := f.Table.SeatOf(m.Author)
	return seat
}

// isValid reports whether m is a valid message of one kind in the forger's round.
func (f Forger) isValid(m *game.Message, kind game.Kind) bool {
	return m.Kind == kind && m.Scope == f.Table.Scope() && int(m.Round) == f.Round && f.Table.DescribeMessage(m).Valid
}

// listValid returns the round's valid messages of one kind, in log order.
func (f Forger) listValid(kind game.Kind) []*game.Message {
	return slices.DeleteFunc(slices.Clone(f.Table.Messages()), func(m *game.Message) bool { return !f.isValid(m, kind) })
}

func compareIDs(a, b *game.Message) int { return a.ID.Compare(b.ID) }

// listByBallot returns the round's valid messages of one kind, by ballot and ID.
func (f Forger) listByBallot(kind game.Kind) []*game.Message {
	return slices.SortedFunc(slices.Values(f.listValid(kind)), func(a, b *game.Message) int { return cmp.Or(cmp.Compare(a.Ballot, b.Ballot), compareIDs(a, b)) })
}

// listFirstIDs returns, by seat, its first valid message of one kind whose first
// ref is subjectID, and the seats that have one.
func (f Forger) listFirstIDs(kind game.Kind, subjectID game.Hash) (ids [wire.MaxSeats]game.Hash, authors game.SeatSet) {
	for _, m := range f.listValid(kind) {
		if seat := f.findAuthorSeat(m); m.Refs[0] == subjectID && !authors.Has(seat) {
			ids[seat] = m.ID
			authors |= game.NewSeatSet(seat)
		}
	}
	return ids, authors
}

// selectIDs returns the elements of idsBySeat for seats.
func selectIDs(idsBySeat [wire.MaxSeats]game.Hash, seats game.SeatSet) (ids []game.Hash) {
	for seat := range seats.All() {
		ids = append(ids, idsBySeat[seat])
	}
	return ids
}

// findBegin follows the first refs of a valid Shuffle to its Begin.
func (f Forger) findBegin(m *game.Message) *game.Message {
	for m.Kind != dealing.KindBegin {
		m = f.Table.LookupMessage(m.Refs[0])
	}
	return m
}

// listDeals returns the fully shuffled deals, by ballot.
func (f Forger) listDeals() (deals []*dealing.Deal) {
	for _, m := range slices.Concat(f.listByBallot(dealing.KindShuffle), f.listByBallot(dealing.KindCut)) {
		if deal, err := f.round().dealing.LookupDeal(&game.Message{StepID: m.StepID, Refs: []game.Hash{m.ID}}); err == nil {
			deals = append(deals, deal)
		}
	}
	return deals
}

func (f Forger) forgeBegin() (game.UnsignedMessage, bool) {
	var ownTerms []uint32
	for term := range f.Table.Term() + 1 {
		if f.Table.CallerOf(term) == f.Seat {
			ownTerms = append(ownTerms, term)
		}
	}
	return forgeForOne(f, ownTerms, func(term uint32) (game.UnsignedMessage, bool) {
		r := f.round()
		forged := game.UnsignedMessage{StepID: r.newStepID(dealing.KindBegin, term<<attemptBits, 0)}
		for _, m := range f.Table.Messages() {
			if m.Kind == wire.KindVote && m.Scope == f.Table.Scope() && m.Ballot == term && term > 0 && f.Table.DescribeMessage(m).Valid {
				forged.Refs = append(forged.Refs, m.ID)
			}
		}
		isRetry := f.Rand.IntN(4) > 0
		for _, previous := range f.listByBallot(dealing.KindBegin) {
			if isRetry && previous.Ballot>>attemptBits == term {
				forged.Ballot, forged.Refs = previous.Ballot+1, []game.Hash{previous.ID}
			}
		}
		excludable := f.appendLates(&forged)
		excluded := f.chooseSeats()
		if f.Rand.IntN(8) > 0 {
			excluded &= excludable
		}
		body := beginBody{Seats: f.Table.AllSeats() &^ excluded, Prizes: DefaultPrizes(r.settings.Format.Style)}
		body.Prizes[0].Award = fmt.Sprint("forged ", f.Rand.IntN(3))
		if r.settings.Hosted && f.Rand.IntN(3) == 0 {
			body.Prizes, body.End = nil, true
		}
		body.NeedsDice = r.settings.CutMethod == dealing.CutByPhones && f.Rand.IntN(4) == 0
		forged.Body = wire.Encode(body)
		return forged, true
	})
}

// appendLates adds the Lates that can justify begin to its refs, and returns the
// seats that a majority reports in them.
func (f Forger) appendLates(begin *game.UnsignedMessage) (excludable game.SeatSet) {
	var reportersBySeat [wire.MaxSeats]game.SeatSet
	reportedByAuthor := map[int]game.SeatSet{}
	for _, m := range slices.SortedFunc(slices.Values(f.listValid(dealing.KindLate)), compareIDs) {
		author, reported := f.findAuthorSeat(m), must.Get(wire.Decode[dealing.Late](m.Body)).Reported
		isUseful := m.Ballot == begin.Ballot-1 || reported&^reportedByAuthor[author] != 0
		if !isUseful || len(begin.Refs) >= wire.MaxSeats {
			continue
		}
		begin.Refs = append(begin.Refs, m.ID)
		reportedByAuthor[author] |= reported
		for seat := range reported.All() {
			reportersBySeat[seat] |= game.NewSeatSet(author)
			if f.Table.IsMajority(reportersBySeat[seat]) {
				excludable |= game.NewSeatSet(seat)
			}
		}
	}
	return excludable
}

// omitAccepts drops, half of the time, the refs of a Promise or a Leave after the
// first keptCount, so that it denies its Accepts and its lock.
func (f Forger) omitAccepts(m game.UnsignedMessage, keptCount int) game.UnsignedMessage {
	if f.flipCoin() {
		m.Refs = m.Refs[:keptCount]
	}
	return m
}

func (f Forger) forgeLate() game.UnsignedMessage {
	seats := f.chooseSeats()
	body := dealing.Late{Reported: seats, Missing: seats}
	m := game.UnsignedMessage{StepID: f.round().newStepID(dealing.KindLate, noBallot, f.Rand.IntN(2))}
	if begins := f.listByBallot(dealing.KindBegin); len(begins) > 0 && f.Rand.IntN(4) > 0 {
		highest := begins[len(begins)-1]
		m.Ballot, m.Refs = highest.Ballot, []game.Hash{highest.ID}
	} else {
		body.PlayStep = f.Rand.IntN(f.round().winnerStep() + 1)
	}
	m.Body = wire.Encode(body)
	return m
}

func (f Forger) forgeForBallot(kind game.Kind, begin *game.Message) (game.UnsignedMessage, bool) {
	switch kind {
	case dealing.KindPromise:
		return f.omitAccepts(f.newBuilder().BuildPromise(begin.ID), 1), true
	case dealing.KindCommit:
		return f.forgeCommit(begin)
	case dealing.KindStart:
		return f.forgeStart(begin), true
	case dealing.KindComplaint:
		seats, _, _ := DecodeBegin(begin)
		commitIDs, committed := f.listFirstIDs(dealing.KindCommit, begin.ID)
		accused := slices.Collect(seats.All())[f.Rand.IntN(seats.Len())]
		if !committed.Has(accused) {
			return game.UnsignedMessage{}, false
		}
		return f.newBuilder().BuildComplaint(commitIDs[accused]), true
	default:
		return f.forgeShuffle(begin)
	}
}

func (f Forger) forgeCommit(begin *game.Message) (game.UnsignedMessage, bool) {
	m, err := f.newBuilder().BuildCommit(begin.ID, nil, f.listInventedPhones(begin)...)
	body, _ := wire.Decode[dealing.Commit](m.Body)
	if f.flipCoin() && err == nil {
		body.Dealing.Shares[f.Rand.IntN(len(body.Dealing.Shares))][0] ^= 1
	}
	m.Body = wire.Encode(body)
	return m, err == nil
}

func (f Forger) forgeShuffle(begin *game.Message) (game.UnsignedMessage, bool) {
	builder := f.round().dealing.NewBuilder(f.Seat, game.Secret{byte(f.Rand.IntN(3))})
	buildShuffle := func(refs ...game.Hash) (game.UnsignedMessage, bool) {
		m, _, err := builder.BuildShuffle(refs)
		return m, err == nil
	}
	seats, _, _ := DecodeBegin(begin)
	turn := slices.Index(slices.Collect(seats.All()), f.Seat)
	if commitIDs, committed := f.listFirstIDs(dealing.KindCommit, begin.ID); turn == 0 && committed == seats {
		return buildShuffle(selectIDs(commitIDs, seats)...)
	}
	inputs := slices.DeleteFunc(f.listByBallot(dealing.KindShuffle), func(m *game.Message) bool {
		return int(m.Index)+1 != turn || f.findBegin(m).ID != begin.ID
	})
	return forgeForOne(f, inputs, func(input *game.Message) (game.UnsignedMessage, bool) { return buildShuffle(input.ID) })
}

// forgeStart proposes any sealed deal or the end of the table, with any Promise of each seat.
func (f Forger) forgeStart(begin *game.Message) game.UnsignedMessage {
	_, _, isEnd := DecodeBegin(begin)
	refs, deals := []game.Hash{begin.ID}, f.listDeals()
	var dealID game.Hash // zero for the end of the table
	for _, index := range f.Rand.Perm(len(deals)) {
		d := deals[index]
		sealIDs, sealed := f.listFirstIDs(dealing.KindSeal, d.ID())
		if sealed == d.Ballot().Seats && len(refs) == 1 && (!isEnd || f.flipCoin()) {
			dealID, refs = d.ID(), append(refs, selectIDs(sealIDs, sealed)...)
		}
	}
	messages := f.Table.Messages()
	var authors game.SeatSet
	for _, index := range f.Rand.Perm(len(messages)) {
		m := messages[index]
		if f.isValid(m, dealing.KindPromise) && m.Refs[0] == begin.ID && !authors.Has(f.findAuthorSeat(m)) && !f.Table.IsMajority(authors) {
			authors |= game.NewSeatSet(f.findAuthorSeat(m))
			refs = append(refs, m.ID)
		}
	}
	if certificate := f.findCertificate(dealID); certificate != nil && f.flipCoin() {
		refs = append(refs, certificate...)
	}
	return game.UnsignedMessage{StepID: f.round().newStepID(dealing.KindStart, begin.Ballot, 0), Refs: refs}
}

// findCertificate returns a majority's Accepts of the lowest Start that has them
// and proposes dealID, which is zero for the end of the table.
func (f Forger) findCertificate(dealID game.Hash) []game.Hash {
	for _, start := range f.listByBallot(dealing.KindStart) {
		var proposedID game.Hash
		if seal := f.Table.LookupMessage(start.Refs[1]); seal.Kind == dealing.KindSeal {
			proposedID = seal.Refs[0]
		}
		if acceptIDs, accepted := f.listFirstIDs(dealing.KindAccept, start.ID); proposedID == dealID && f.Table.IsMajority(accepted) {
			return selectIDs(acceptIDs, accepted)
		}
	}
	return nil
}

func (f Forger) forgeForDeal(kind game.Kind, deal *dealing.Deal) (game.UnsignedMessage, bool) {
	r := f.round()
	d := cmp.Or(r.drawsByDeal[deal], &draw{Deal: deal})
	switch kind {
	case dealing.KindSeal:
		if !deal.Ballot().Seats.Has(f.Seat) {
			return game.UnsignedMessage{}, false
		}
		return f.forgeSealOrDrop(deal), true
	case KindAnnotation:
		return f.forgeAnnotation(deal), true
	case KindWinner:
		return r.buildWinner(d), true
	}
	key, err := deal.DecryptKeyShare(f.Seat, f.Secret)
	if err != nil {
		return game.UnsignedMessage{}, false
	}
	if kind == KindKeyShare {
		return r.buildKeyShare(deal, f.Seat, key, d.annotationsBySeat[f.Rand.IntN(len(f.Table.Seats()))]), true
	}
	deckIndex := f.Rand.IntN(deal.Deck().Len())
	if len(d.deckIndexes) > len(d.balls) {
		deckIndex = d.deckIndexes[len(d.balls)]
	}
	m, _ := r.buildShare(deal, r.newStepID(KindShare, deal.Ballot().Number, r.findRange(deckIndex).First), f.Seat, key)
	return m, true
}
