package bingohost

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// ErrWrongNonce rejects a nonce that does not open the guest's commitment.
var ErrWrongNonce = errors.New("the nonce does not match this guest's commitment in the present deal")

// An Audience answers a seat's [bingo.PhoneRequest] with what its guests' phones send. It is
// safe for concurrent use.
type Audience struct {
	controller *Controller
	changed    notify.Notifier // signals that a submission may be due

	mu                 sync.Mutex
	streamCountByToken map[SessionToken]int
	commits            *commitPoll // the latest, which may be over
	reveals            *revealPoll // the latest, which may be over
	request            *bingo.PhoneRequest
	// earlyNonces, by guest name, arrived before any deck: after a restart, a phone may repeat its
	// request before the seat does.
	earlyNonces map[string]game.Hash
}

// A commitPoll collects the commitments for one Begin.
type commitPoll struct {
	beginID     game.Hash
	phones      []dealing.Phone
	guestsByKey map[string]Guest // who have committed

	submittedCount int
	isComplete     bool
}

// A revealPoll collects the nonces for one deck.
type revealPoll struct {
	round  int
	deckID game.Hash
	phones []dealing.Phone // of the seat's Commit
	// committedGuests is nil if an earlier run of the node collected the commitments.
	committedGuests    []Guest
	earlierSilentCount map[string]int // by name: how often the round's earlier Drops have it

	noncesByCommitment map[game.Hash]game.Hash
	submittedCount     int
}

// NewAudience returns the audience of c's seat, which must submit [bingo.SetAudience] and
// call [Audience.Run].
func NewAudience(c *Controller) *Audience {
	return &Audience{controller: c, streamCountByToken: map[SessionToken]int{}, earlyNonces: map[string]game.Hash{}}
}

// Connect records that a browser with token receives requests, until disconnect is called.
func (a *Audience) Connect(token SessionToken) (disconnect func()) {
	a.addStreams(token, 1)
	return func() { a.addStreams(token, -1) }
}

func (a *Audience) addStreams(token SessionToken, count int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.streamCountByToken[token] += count
	if a.streamCountByToken[token] == 0 {
		delete(a.streamCountByToken, token)
	}
	a.changed.NotifyAll()
}

// Update makes a follow s. It must be called with each snapshot before guests see it.
func (a *Audience) Update(s *Snapshot) {
	if guests := a.takeSilentGuests(s); len(guests) > 0 {
		_ = a.controller.excludeFromCut(guests) // if the write fails, they are asked again
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.request = s.State.PhoneRequest
	switch request := a.request; {
	case request == nil:
		return
	case request.Statement == nil:
		if a.commits == nil || a.commits.beginID != request.BeginID {
			a.commits = &commitPoll{beginID: request.BeginID, guestsByKey: map[string]Guest{}}
		}
	case a.reveals == nil || a.reveals.deckID != request.Statement.DeckID:
		a.beginRevealPoll(s)
	}
	a.changed.NotifyAll()
}

func (a *Audience) beginRevealPoll(s *Snapshot) {
	a.reveals = &revealPoll{
		round: a.request.Round, deckID: a.request.Statement.DeckID, phones: s.ListRevealingPhones(),
		earlierSilentCount: s.countSilentGuests(a.request.Round), noncesByCommitment: map[game.Hash]game.Hash{},
	}
	if a.commits != nil && a.commits.beginID == a.request.BeginID {
		a.reveals.committedGuests = slices.Collect(maps.Values(a.commits.guestsByKey))
	}
	for name, nonce := range a.earlyNonces {
		_ = a.reveals.addNonce(name, nonce) // it may be for an earlier deck
	}
	clear(a.earlyNonces)
}

// takeSilentGuests returns, once, the guests whom a Drop in s names and who did not answer
// this run's last request for nonces.
func (a *Audience) takeSilentGuests(s *Snapshot) (guests []Guest) {
	a.mu.Lock()
	defer a.mu.Unlock()
	poll := a.reveals
	if poll == nil || len(poll.committedGuests) == 0 {
		return nil
	}
	silentCount := s.countSilentGuests(poll.round)
	poll.committedGuests = slices.DeleteFunc(poll.committedGuests, func(guest Guest) bool {
		isNamed := silentCount[guest.Name] > poll.earlierSilentCount[guest.Name]
		if isNamed && poll.isWaitingFor(guest.Name) {
			guests = append(guests, guest)
		}
		return isNamed
	})
	return guests
}

func (p *revealPoll) isWaitingFor(name string) bool {
	return slices.ContainsFunc(p.phones, func(phone dealing.Phone) bool {
		_, hasNonce := p.noncesByCommitment[phone.Commitment]
		return phone.Guest == name && !hasNonce
	})
}

func (p *revealPoll) addNonce(name string, nonce game.Hash) error {
	commitment := bingo.HashNonce(nonce)
	if slices.Contains(p.phones, dealing.Phone{Guest: name, Commitment: commitment}) {
		p.noncesByCommitment[commitment] = nonce
	} else if p.isWaitingFor(name) {
		return ErrWrongNonce
	}
	return nil
}

// AddCommitment records guest's first commitment for the Begin that the seat asks about, and
// ignores any other.
func (a *Audience) AddCommitment(guest Guest, beginID, commitment game.Hash) {
	directory := a.controller.Directory()
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.isCollectingCommitments() || beginID != a.request.BeginID || !directory.MayCut(guest, a.request.Round) {
		return
	}
	poll := a.commits
	if _, hasCommitted := poll.guestsByKey[guest.Key()]; !hasCommitted && len(poll.phones) < dealing.MaxPhones {
		poll.guestsByKey[guest.Key()] = guest
		poll.phones = append(poll.phones, dealing.Phone{Guest: guest.Name, Commitment: commitment})
		a.changed.NotifyAll()
	}
}

func (a *Audience) isCollectingCommitments() bool {
	return a.request != nil && a.request.Statement == nil
}

func (a *Audience) isCollectingNonces() bool { return a.request != nil && a.request.Statement != nil }

// AddNonce records the nonce that opens guest's commitment. It returns an error only if the
// seat is waiting for another nonce from guest.
func (a *Audience) AddNonce(guest Guest, nonce game.Hash) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.isCollectingNonces() {
		defer a.changed.NotifyAll()
		return a.reveals.addNonce(guest.Name, nonce)
	}
	if a.reveals == nil && len(a.earlyNonces) < dealing.MaxPhones {
		a.earlyNonces[guest.Name] = nonce
	}
	return nil
}

// ListAwaitedGuests returns the names of the guests whose nonces the seat is waiting for.
func (a *Audience) ListAwaitedGuests() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	names := []string{}
	if a.isCollectingNonces() {
		for _, phone := range a.reveals.phones {
			if _, hasNonce := a.reveals.noncesByCommitment[phone.Commitment]; !hasNonce {
				names = append(names, phone.Guest)
			}
		}
	}
	return names
}

// Run submits the answers to the seat, at most once in submitInterval, until ctx ends.
func (a *Audience) Run(ctx context.Context) {
	for {
		changed := a.changed.Subscribe()
		if command := a.takeDueCommand(); command != nil {
			_ = a.controller.session.SubmitCommand(ctx, command) // only a seat that no longer plays rejects it
		}
		time.Sleep(submitInterval)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// takeDueCommand returns the answers so far, or nil if the seat has them.
func (a *Audience) takeDueCommand() game.Command {
	directory := a.controller.Directory()
	a.mu.Lock()
	defer a.mu.Unlock()
	if poll := a.commits; a.isCollectingCommitments() && !poll.isComplete {
		poll.isComplete = a.haveAllCommitted(directory)
		if poll.isComplete || len(poll.phones) > poll.submittedCount {
			poll.submittedCount = len(poll.phones)
			return bingo.SetPhones{BeginID: poll.beginID, Phones: slices.Clone(poll.phones), IsComplete: poll.isComplete}
		}
	}
	if poll := a.reveals; a.isCollectingNonces() && len(poll.noncesByCommitment) > poll.submittedCount {
		poll.submittedCount = len(poll.noncesByCommitment)
		return bingo.AddNonces{Nonces: slices.Collect(maps.Values(poll.noncesByCommitment))}
	}
	return nil
}

// haveAllCommitted reports whether each connected guest who may cut has committed.
func (a *Audience) haveAllCommitted(directory *Directory) bool {
	for token := range a.streamCountByToken {
		guest, isKnown := directory.FindGuest(token)
		if _, hasCommitted := a.commits.guestsByKey[guest.Key()]; isKnown && !hasCommitted && directory.MayCut(guest, a.request.Round) {
			return false
		}
	}
	return true
}
