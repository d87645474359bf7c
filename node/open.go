package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/store"
)

// SeatOptions says how a node enters a table.
type SeatOptions struct {
	Nick    string
	Witness bool
	// OpenCard opens the user's card. It is not called for a watcher or a resumed
	// seat, so a smart card need not be present then.
	OpenCard func() (identity.Signer, error)
	// AskConsent, if set, is called before the card signs or its certificate is sent.
	AskConsent func(identity.Signer, *game.Charter) error
	// CallerAllowlist, if set, has the only cards that the table may let call.
	CallerAllowlist []identity.Fingerprint
	// Cheat, if set, wraps the seat's outbox.
	Cheat func(game.Secret) game.OutboxMiddleware
	// InitialCommands, if set, returns the commands that a seat submits before
	// its first step, given the table's charter and ID. It is not called for a watcher.
	InitialCommands func(*game.Charter, game.Hash) ([]game.Command, error)
	// SkipResume ignores the stored tables.
	SkipResume bool

	hasTableCode bool // the query names the table by its code
}

func newSecret() (secret game.Secret) {
	rand.Read(secret[:])
	return secret
}

func computeRequestHash(charter game.Charter) game.Hash {
	return wire.HashWithDomain("request", wire.Encode(charter))
}

// FindUnfinishedTable returns the table that Open last opened with charter and
// that satisfies matches, if it was modified in the last 12 hours and the node
// has not stayed until its end.
func FindUnfinishedTable(home store.Home, charter game.Charter, matches func(store.Entry) bool) (store.Entry, bool, error) {
	entries, err := Query{Name: charter.Name}.ListStoredTables(home)
	index := slices.IndexFunc(entries, func(e store.Entry) bool {
		return e.RequestHash == computeRequestHash(charter) && !e.Left && time.Since(e.LastWriteTime) < resumeTTL && matches(e)
	})
	if index < 0 {
		return store.Entry{}, false, err
	}
	return entries[index], true, nil
}

func (n *Node) isOnSameNetwork(entry store.Entry) bool {
	return entry.NetworkSecret == string(n.config.Net.Secret)
}

// Open opens a table and takes its first seat, or resumes the unfinished one
// that was opened with the same charter. It sets the time and the nonce, admits
// the opener's card, and makes that the only caller if charter has none. A new
// table replaces those of the same name that this home has opened.
func (n *Node) Open(ctx context.Context, charter game.Charter, options SeatOptions) (*Session, error) {
	entry, isFound, err := FindUnfinishedTable(n.config.Home, charter, n.isOnSameNetwork)
	if err != nil {
		return nil, err
	}
	if isFound && !options.SkipResume {
		return n.resumeEntry(ctx, entry, options)
	}
	card, err := options.OpenCard()
	if err != nil {
		return nil, err
	}
	seat := store.Seat{Secret: newSecret(), Nick: options.Nick, RequestHash: computeRequestHash(charter)}
	fingerprint := card.Certificate().Fingerprint()
	if len(charter.Callers) == 0 {
		charter.Callers = []identity.Fingerprint{fingerprint}
	}
	if len(charter.Admit) > 0 && !slices.Contains(charter.Admit, fingerprint) {
		charter.Admit = append(slices.Clip(charter.Admit), fingerprint)
	}
	ownTables, err := n.listOwnTables(charter.Name)
	if err != nil {
		return nil, err
	}
	charter.Time = time.Now().Unix()
	for _, e := range ownTables {
		if e.Charter.Time-charter.Time < maxCharterTimeLead {
			charter.Time = max(charter.Time, e.Charter.Time+1) // see opening.replaces
		}
	}
	rand.Read(charter.Nonce[:])
	signedCharter, err := charter.Sign(seat.Secret)
	if err != nil {
		return nil, err
	}
	table, err := game.NewTable(signedCharter, n.config.Games)
	if err != nil {
		return nil, err
	}
	// Nothing is announced until the card has signed.
	join, err := options.signJoin(card, seat.Secret, table, table.CheckApplicant)
	if err != nil {
		return nil, err
	}
	s, err := n.connectSession(table, options)
	if err != nil {
		return nil, err
	}
	err = s.createLog(seat, join, options)
	if err == nil {
		err = s.replaceTables(ownTables)
	}
	return s.startOrClose(err)
}

// signJoin has card sign a Join, if checkApplicant and the user allow it.
func (o SeatOptions) signJoin(card identity.Signer, secret game.Secret, table *game.Table, checkApplicant func(game.Applicant) error) (*game.Message, error) {
	applicant := game.Applicant{Card: card, Nick: o.Nick, Witness: o.Witness}
	if err := checkApplicant(applicant); err != nil {
		return nil, err
	}
	if o.AskConsent != nil {
		if err := o.AskConsent(card, table.Charter()); err != nil {
			return nil, err
		}
	}
	return table.SignJoin(applicant, secret)
}

// Join takes a seat at the table that query names, or resumes its seat there.
func (n *Node) Join(ctx context.Context, query Query, options SeatOptions) (*Session, error) {
	s, err := n.findOrResumeSession(ctx, query, options, true)
	if err != nil || s.isResumed {
		return s, err
	}
	card, err := options.OpenCard()
	if err != nil {
		return s.startOrClose(err)
	}
	seat := store.Seat{Secret: newSecret(), Nick: options.Nick}
	// Entering a PIN can take minutes, so the card signs outside the session's
	// mutex. Signing reads only the table's charter, which is immutable.
	join, err := options.signJoin(card, seat.Secret, s.table, func(applicant game.Applicant) error {
		_, err := s.RunQuery(func(table *game.Table) (struct{}, error) { return struct{}{}, table.CheckApplicant(applicant) })
		return err
	})
	if err == nil {
		err = s.createLog(seat, join, options)
	}
	return s.startOrClose(err)
}

// Watch follows the table that query names, with no seat.
func (n *Node) Watch(ctx context.Context, query Query, options SeatOptions) (*Session, error) {
	s, err := n.findOrResumeSession(ctx, query, options, false)
	if err != nil || s.isResumed {
		return s, err
	}
	if !n.config.Observer {
		err = s.createLog(store.Seat{Secret: newSecret()}, nil, options)
	}
	return s.startOrClose(err)
}

// findOrResumeSession returns a started session if the table is resumed from
// the store, and otherwise one that has synced and is not yet started.
func (n *Node) findOrResumeSession(ctx context.Context, query Query, options SeatOptions, needsSeat bool) (s *Session, err error) {
	var entries []store.Entry
	if !n.config.Observer {
		entries, err = query.ListStoredTables(n.config.Home)
		if err != nil {
			return nil, err
		}
	}
	id, err := n.resolveTableID(ctx, query, entries, options, needsSeat)
	if err != nil {
		return nil, err
	}
	// A seat's log is never replaced, because only it records what the seat has signed.
	if index := slices.IndexFunc(entries, func(e store.Entry) bool { return e.ID == id && (e.Nick != "" || !needsSeat) }); index >= 0 {
		if !needsSeat && entries[index].Nick != "" {
			return nil, fmt.Errorf("%w %s", ErrHomeHasSeat, query.Name)
		}
		options.hasTableCode = query.Code != ""
		return n.resumeEntry(ctx, entries[index], options)
	}
	table, err := n.fetchTable(ctx, query, id)
	if err == nil && needsSeat {
		err = checkJoinable(table.Charter())
	}
	if err == nil {
		err = options.checkCallerAllowlist(table.Charter())
	}
	if err == nil {
		s, err = n.connectSession(table, options)
	}
	if err != nil {
		return nil, err
	}
	if err := s.WaitUntilCaughtUp(ctx, n.config.Wait+session.StreamTimeout); err != nil {
		return s.startOrClose(err)
	}
	return s, nil
}

// resolveTableID returns the ID of the table that query means. A listed table
// takes precedence. A stored one that is not listed counts only within
// resumeTTL, and if the node has entered no other of that name since.
func (n *Node) resolveTableID(ctx context.Context, query Query, entries []store.Entry, options SeatOptions, needsSeat bool) (game.Hash, error) {
	l := lookup{Query: query, timeout: n.config.Wait, allowsEnded: !needsSeat}
	var fallback *store.Entry
	entries = slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool {
		return options.SkipResume || !n.isOnSameNetwork(e) || (e.Nick != "") != needsSeat
	})
	for index, e := range entries {
		if e.Left && query.Code == "" {
			continue
		}
		l.storedIDs = append(l.storedIDs, e.ID)
		isUnplayable := needsSeat && checkResumable(e) != nil // its log records no age, and it only selects the error
		if index == 0 && (query.Code != "" || isUnplayable || time.Since(e.LastWriteTime) < resumeTTL) {
			fallback = &e
		}
	}
	// A table without a roster cannot continue without its opener, who would list
	// it. One that cannot be resumed is no reason to shorten the lookup.
	if fallback != nil && (!needsSeat || checkResumable(*fallback) == nil) && n.config.Home.HasRoster(*fallback) {
		l.timeout = min(l.timeout, session.CatchUpTimeout)
	}
	listing, err := n.runLookup(ctx, l)
	if _, isNotFound := errors.AsType[*NotFoundError](err); isNotFound && fallback != nil {
		return fallback.ID, nil
	}
	return game.Hash(listing.ID), err
}

func (o SeatOptions) checkCallerAllowlist(charter *game.Charter) error {
	for _, caller := range charter.Callers {
		if len(o.CallerAllowlist) > 0 && !slices.Contains(o.CallerAllowlist, caller) {
			return fmt.Errorf("table %s takes calls from card %v, %w", charter.Name, caller, ErrCallerNotAllowed)
		}
	}
	return nil
}

// Resume returns to a stored table, whether or not it is listed.
func (n *Node) Resume(ctx context.Context, entry store.Entry, options SeatOptions) (*Session, error) {
	if err := checkResumable(entry); err != nil {
		return nil, err
	}
	if !n.isOnSameNetwork(entry) {
		return nil, fmt.Errorf("table %s is on another network than this node; a private table needs its secret", entry.Charter.Name)
	}
	return n.resumeEntry(ctx, entry, options)
}

func (n *Node) resumeEntry(ctx context.Context, entry store.Entry, options SeatOptions) (*Session, error) {
	if err := checkResumable(entry); err != nil && entry.Nick != "" {
		return nil, err
	}
	n.enterMu.Lock()
	defer n.enterMu.Unlock()
	if err := errors.Join(ctx.Err(), n.checkNotAtTable(entry.ID), options.checkCallerAllowlist(&entry.Charter)); err != nil {
		return nil, err
	}
	table, log, err := n.config.Home.ResumeTable(entry, n.config.Games)
	if err != nil {
		return nil, err
	}
	s := n.newSession(table, options)
	s.log, s.isResumed, s.storedOutcome = log, true, entry.Outcome
	s.isResumedByCode = options.hasTableCode
	err = s.attachSeat(entry.Seat, nil, options, func(*game.Table) (session.Log, error) { return log, nil })
	if err == nil && entry.Left && !entry.Ended() {
		err = n.config.Home.UnmarkLeft(entry.ID) // the seat applies again, so a crash must resume it
	}
	if err == nil {
		err = s.connect()
	}
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	savedAddrs := n.config.Home.ReadPeers(entry.ID)
	s.goroutines.Go(func() { s.dialSavedPeers(savedAddrs) })
	return s.startOrClose(nil)
}
