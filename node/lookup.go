package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
	"github.com/tombola-p2p/tombola/node/store"
)

// A Query names a table as users type it: NAME, or NAME#CODE.
type Query struct {
	Name string
	Code string // a prefix of the table's ID, in lower-case hex
}

// ParseQuery parses a table's name and, if it has one, its code.
func ParseQuery(text string) (Query, error) {
	name, code, hasCode := strings.Cut(text, "#")
	q := Query{Code: strings.ToLower(strings.TrimSpace(code))}
	var err error
	q.Name, err = wire.CleanName(name)
	if err != nil {
		return q, fmt.Errorf("invalid table name %.40q: %w", name, err)
	}
	if hasCode && (q.Code == "" || len(q.Code) > 64 || strings.Trim(q.Code, "0123456789abcdef") != "") {
		return q, fmt.Errorf("%q %w", code, ErrInvalidTableCode)
	}
	return q, nil
}

func (q Query) String() string {
	if q.Code == "" {
		return q.Name
	}
	return q.Name + "#" + q.Code
}

// Matches reports whether the query matches the table with name and id.
func (q Query) Matches(name string, id game.Hash) bool {
	return strings.HasPrefix(id.String(), q.Code) && wire.SameName(q.Name, name)
}

// ListStoredTables returns the tables in home that match the query, the last that the
// node entered first. A damaged log that may match is an error.
func (q Query) ListStoredTables(home store.Home) ([]store.Entry, error) {
	return home.FindTables(func(name string, id game.Hash) bool { return q.Matches(cmp.Or(name, q.Name), id) })
}

// A lookup is a search for a query among the listed tables.
type lookup struct {
	Query
	timeout     time.Duration
	storedIDs   []game.Hash // any of these that is not over ends the lookup at once
	allowsEnded bool        // a table that is over matches if no other does
}

// Find returns the listed table that query names, even one that is over.
func (n *Node) Find(ctx context.Context, query Query) (discovery.Listing, error) {
	return n.runLookup(ctx, lookup{Query: query, timeout: n.config.Wait, allowsEnded: true})
}

// WaitForDiscovery waits until the node has a peer, discovery has converged, and
// nothing has changed for 500 ms. Without a peer it waits longer, because
// multicast may be lost.
func (n *Node) WaitForDiscovery(ctx context.Context) error {
	timeout := time.After(min(n.config.Wait, discoveryTimeout))
	for {
		select {
		case <-n.Discovery.Changed():
		case <-time.After(2 * duplicateNameDelay):
			if n.Discovery.HasConverged() && len(n.Host.Network().Peers()) > 0 {
				return nil
			}
		case <-timeout:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (n *Node) runLookup(ctx context.Context, l lookup) (discovery.Listing, error) {
	timeout := time.After(l.timeout)
	var duplicateDelay <-chan time.Time
	for hasWaitedForDuplicate, hasTimedOut := false, false; ; {
		changed, listings := n.Discovery.Changed(), n.Discovery.Tables()
		matches := l.filterListings(listings)
		for _, listing := range matches {
			if !listing.IsOver && slices.Contains(l.storedIDs, game.Hash(listing.ID)) {
				return listing, nil
			}
		}
		isFinal := hasWaitedForDuplicate || hasTimedOut
		if isFinal && len(matches) > 1 {
			matches = n.omitReplaced(ctx, matches)
		}
		switch {
		case len(matches) == 1 && (isFinal || l.Code != ""):
			return matches[0], nil
		case len(matches) > 1 && isFinal:
			return discovery.Listing{}, l.newAmbiguousError(matches)
		case hasTimedOut:
			return discovery.Listing{}, l.newNotFoundError(listings)
		case len(matches) > 0 && duplicateDelay == nil:
			duplicateDelay = time.After(duplicateNameDelay)
		}
		select {
		case <-changed:
		case <-duplicateDelay:
			hasWaitedForDuplicate = true
		case <-timeout:
			hasTimedOut = true
		case <-ctx.Done():
			return discovery.Listing{}, ctx.Err()
		}
	}
}

func (l lookup) filterListings(listings []discovery.Listing) []discovery.Listing {
	var active, storedEnded, ended []discovery.Listing
	for _, listing := range listings {
		switch {
		case !l.Matches(listing.Name, game.Hash(listing.ID)):
		case !listing.IsOver:
			active = append(active, listing)
		case slices.Contains(l.storedIDs, game.Hash(listing.ID)):
			storedEnded = []discovery.Listing{listing}
		case l.allowsEnded:
			ended = append(ended, listing)
		}
	}
	switch {
	case len(active) > 0:
		return active
	case len(storedEnded) > 0:
		return storedEnded
	}
	return ended
}

func (l lookup) newAmbiguousError(matches []discovery.Listing) error {
	var names []string
	for _, listing := range matches[:min(len(matches), maxTablesInError)] {
		// An attacker can search for a table ID with the same short code as another's.
		id, digitCount := game.Hash(listing.ID).String(), len(game.Hash{}.Code())
		for _, other := range matches {
			for other.ID != listing.ID && strings.HasPrefix(game.Hash(other.ID).String(), id[:digitCount]) {
				digitCount++
			}
		}
		names = append(names, fmt.Sprintf("%s#%s (opened by %s)", listing.Name, id[:digitCount], listing.Opener))
	}
	return fmt.Errorf("%d tables are named %s: %s; say which as NAME#CODE", len(matches), l.Name, strings.Join(names, ", "))
}

func (l lookup) newNotFoundError(listings []discovery.Listing) error {
	err := &NotFoundError{Query: l.Query, Timeout: l.timeout}
	for _, listing := range listings {
		if l.Matches(listing.Name, game.Hash(listing.ID)) {
			err.EndedTable = listing.Name
		}
		if len(err.SeenTables) < maxTablesInError {
			err.SeenTables = append(err.SeenTables, listing.Name+"#"+game.Hash(listing.ID).Code())
		}
	}
	return err
}

// fetchTable returns a table with the charter of id, from any neighbour that has it.
func (n *Node) fetchTable(ctx context.Context, query Query, id game.Hash) (*game.Table, error) {
	fetchCtx, cancel := context.WithTimeout(ctx, max(n.config.Wait, session.FrameTimeout))
	defer cancel()
	charters := make(chan *game.Message, 1)
	keepFirst := func(charter *game.Message) {
		select {
		case charters <- charter:
		default:
		}
	}
	for interval := minRetryInterval; ; interval = min(2*interval, maxRetryInterval) {
		for _, neighbour := range n.Host.Network().Peers() {
			go n.RunSyncCall(fetchCtx, neighbour, session.NewCharterCall(id, keepFirst))
		}
		select {
		case charter := <-charters:
			table, err := game.NewTable(charter, n.config.Games)
			if err == nil && !query.Matches(table.Charter().Name, id) {
				err = fmt.Errorf("the charter has the name %s", table.Charter().Name)
			}
			if err != nil {
				return nil, fmt.Errorf("table %s cannot be joined: %w", query, err)
			}
			return table, nil
		case <-time.After(interval):
		case <-fetchCtx.Done():
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf("table %s %w", query, ErrTableUnreachable)
		}
	}
}
