package node

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/store"
)

// A table replaces another if the same card has opened it later under the same
// name. A listing only suggests that; the signed charter and Join prove it.

// An opening is what a table's charter and its opener's Join prove.
type opening struct {
	name     string
	card     identity.Fingerprint
	unixTime int64
}

// readOpening returns the opening of table, if it holds the opener's Join.
func readOpening(table *game.Table) (opening, bool) {
	opener := table.FindOpener()
	if opener == nil {
		return opening{}, false
	}
	return opening{table.Charter().Name, opener.Card.Fingerprint(), table.Charter().Time}, true
}

func (o opening) replaces(other opening) bool {
	return o.card == other.card && o.unixTime > other.unixTime && wire.SameName(o.name, other.name)
}

// fetchOpening asks every neighbour once for the opening of table id.
func (n *Node) fetchOpening(ctx context.Context, id game.Hash) (_ opening, isFound bool) {
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithTimeout(ctx, openingTimeout)
	defer cancel()
	neighbours := n.Host.Network().Peers()
	responses := make(chan []*game.Message, len(neighbours))
	for _, neighbour := range neighbours {
		call := session.NewLogHeadCall(id, func(messages []*game.Message) { responses <- messages })
		calls.Go(func() { n.RunSyncCall(ctx, neighbour, call) })
	}
	for range neighbours {
		if result, isValid := n.parseOpening(id, <-responses); isValid {
			return result, true
		}
	}
	return opening{}, false
}

// parseOpening validates the first messages of a peer's log of table id.
func (n *Node) parseOpening(id game.Hash, messages []*game.Message) (_ opening, isValid bool) {
	if len(messages) == 0 || messages[0].ID != id {
		return opening{}, false
	}
	table, err := game.NewTable(messages[0], n.config.Games)
	if err != nil {
		return opening{}, false
	}
	for _, m := range messages[1:] {
		if m.Kind == wire.KindJoin && m.Author == messages[0].Author {
			table.RestoreMessage(m)
		}
	}
	return readOpening(table)
}

// hasSameOpener reports whether a and b list different tables with one name and opener.
func hasSameOpener(a, b discovery.Listing) bool {
	return a.ID != b.ID && a.Opener == b.Opener && wire.SameName(a.Name, b.Name)
}

// ListTables returns the listed tables, without those that are over and whose
// opener has a running table of the same name.
func (n *Node) ListTables() []discovery.Listing {
	listings := n.Discovery.Tables()
	return slices.DeleteFunc(slices.Clone(listings), func(old discovery.Listing) bool {
		return old.IsOver && slices.ContainsFunc(listings, func(other discovery.Listing) bool { return !other.IsOver && hasSameOpener(old, other) })
	})
}

// omitReplaced returns the listings that no other of them replaces.
func (n *Node) omitReplaced(ctx context.Context, listings []discovery.Listing) []discovery.Listing {
	openings := map[discovery.TableID]opening{}
	for _, listing := range listings[:min(len(listings), maxComparedTables)] {
		if !slices.ContainsFunc(listings, func(other discovery.Listing) bool { return hasSameOpener(listing, other) }) {
			continue
		}
		if result, isFound := n.fetchOpening(ctx, game.Hash(listing.ID)); isFound {
			openings[listing.ID] = result
		}
	}
	return slices.DeleteFunc(slices.Clone(listings), func(old discovery.Listing) bool {
		oldOpening, isKnown := openings[old.ID]
		return isKnown && slices.ContainsFunc(listings, func(other discovery.Listing) bool { return openings[other.ID].replaces(oldOpening) })
	})
}

// listOwnTables returns the stored tables with name that this home has opened, and that this release can play.
func (n *Node) listOwnTables(name string) ([]store.Entry, error) {
	entries, err := Query{Name: name}.ListStoredTables(n.config.Home)
	isPrivate := n.config.Net.Secret != "" // each private table may have its own secret
	return slices.DeleteFunc(entries, func(e store.Entry) bool {
		return e.RequestHash == game.Hash{} || (e.NetworkSecret != "") != isPrivate || checkResumable(e) != nil
	}), err
}

// replaceTables marks the unfinished tables of entries as left, and dials their
// peers, so that those learn of s even if the node has a new address.
func (s *Session) replaceTables(entries []store.Entry) error {
	home, sessions := s.node.config.Home, s.node.Sessions()
	for _, entry := range entries {
		if entry.Left || sessions[entry.ID] != nil {
			continue
		}
		savedAddrs := home.ReadPeers(entry.ID)
		if err := home.MarkLeft(entry.ID); err != nil {
			return err
		}
		if !entry.Ended() && time.Since(entry.LastWriteTime) < resumeTTL {
			s.replacedIDs = append(s.replacedIDs, entry.ID)
			s.goroutines.Go(func() { s.dialSavedPeers(savedAddrs) })
		}
	}
	return nil
}

// ReplacedIDs returns the unfinished tables that [Node.Open] replaced with this one.
func (s *Session) ReplacedIDs() []game.Hash { return s.replacedIDs }

// stopWhenReplaced stops the session with a [ReplacedError] once its opener has
// opened a new table in its place, and it makes no progress.
func (s *Session) stopWhenReplaced() {
	openings := map[discovery.TableID]opening{}
	lastProgressTime, messageCount := time.Now(), 0
	for s.sleep(replacementPollInterval) && s.Err() == nil {
		stats := s.Stats()
		if stats.MessageCount != messageCount {
			lastProgressTime, messageCount = time.Now(), stats.MessageCount
		}
		if stats.IsDone || time.Since(lastProgressTime) < s.computeIdleThreshold() {
			continue
		}
		if newID, isFound := s.findReplacement(openings); isFound {
			s.Stop(&ReplacedError{Name: s.Charter().Name, OldID: s.ID(), NewID: newID})
			s.node.markPresenceOver(s)
		}
	}
}

// computeIdleThreshold returns for how long the table must have had no new
// message before the node gives it up for a replacement.
func (s *Session) computeIdleThreshold() time.Duration {
	needsSync, timeout := s.NeedsSync(), s.Charter().MessageTimeout
	threshold, _ := s.RunQuery(func(table *game.Table) (time.Duration, error) {
		if !table.HasRoster() || (needsSync && !s.isResumedByCode) {
			return 0, nil
		}
		progress := table.ComputeProgress(table.LastRound())
		switch {
		case s.isResumedByCode:
			return resumeTTL, nil
		case s.isResumed:
			return progress.Wait.ExpectedDuration + session.CatchUpTimeout, nil
		case progress.IsCommitted:
			// The seats can finish this round without the opener, who must not undo it.
			return progress.Wait.ExpectedDuration + s.Charter().CallerTimeout + 2*timeout, nil
		}
		return progress.Wait.ExpectedDuration + 2*timeout, nil
	})
	return threshold
}

// findReplacement returns a listed table that replaces this one. openings caches
// the tables that it has fetched.
func (s *Session) findReplacement(openings map[discovery.TableID]opening) (id game.Hash, isFound bool) {
	var own opening
	isRunByOpener, _ := s.RunQuery(func(table *game.Table) (bool, error) {
		own, isFound = readOpening(table)
		return isFound && table.Owner() == table.FindOpener().ID && table.Term() == 0, nil
	})
	if !isRunByOpener {
		return id, false
	}
	for _, listing := range s.node.Discovery.Tables() {
		if listing.IsOver || game.Hash(listing.ID) == s.ID() || !wire.SameName(listing.Name, own.name) {
			continue
		}
		if _, isKnown := openings[listing.ID]; !isKnown && len(openings) < maxComparedTables {
			if result, isFetched := s.node.fetchOpening(s.ctx, game.Hash(listing.ID)); isFetched {
				openings[listing.ID] = result
			}
		}
		if openings[listing.ID].replaces(own) {
			return game.Hash(listing.ID), true
		}
	}
	return id, false
}
