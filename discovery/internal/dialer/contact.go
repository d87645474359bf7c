package dialer

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/discovery/internal/boolcmp"
	"github.com/tombola-p2p/tombola/discovery/internal/presence"
)

// contact is a node whose addresses are known. It outlives the node's record,
// so that a disconnected node is redialled until it returns.
type contact struct {
	id                       peer.ID
	addrs                    []multiaddr.Multiaddr
	source                   presence.Source
	randomRank               int       // so that nodes choose different peers
	lastSeen                 time.Time // when it was last live, connected or announced
	wasNeighbour             bool      // it has been a neighbour with a stored record
	wasObserver              bool      // according to its last record; observers are not redialled
	subscriptionTimeoutCount int       // consecutive connections closed for a missing subscription

	nextDialTime  time.Time // earliest time of the next dial; zero if none is scheduled
	dialStartTime time.Time // zero unless a dial is in progress
	failureCount  int
}

func (c *contact) isDialling() bool { return !c.dialStartTime.IsZero() }

// UpdateContact stores addrs for node id, and creates its contact if necessary.
// An mDNS announcement of a node that is not live also shortens its backoff.
func (d *Dialer) UpdateContact(id peer.ID, addrs []multiaddr.Multiaddr, source presence.Source, now time.Time) {
	c := d.contacts[id]
	if c == nil {
		if len(d.contacts) >= MaxContacts {
			d.evictContact()
		}
		c = &contact{id: id, randomRank: rand.Int()}
		d.contacts[id] = c
	}
	p := d.describePeer(id)
	c.lastSeen = now
	c.source = max(c.source, source)
	c.wasObserver = p.IsObserver
	// mDNS is unauthenticated, so it adds to a node's signed addresses and never replaces them.
	if source == presence.SourceExchange {
		c.addrs = nil
	}
	c.addAddrs(addrs)
	if source == presence.SourceMDNS && !p.IsLive {
		c.shortenBackoff(now)
	}
}

// addAddrs appends the new elements of addrs. It keeps the first and the last
// presence.MaxAddrs addresses.
func (c *contact) addAddrs(addrs []multiaddr.Multiaddr) {
	for _, a := range addrs {
		if !multiaddr.Contains(c.addrs, a) {
			c.addrs = append(c.addrs, a)
		}
	}
	if excessCount := len(c.addrs) - 2*presence.MaxAddrs; excessCount > 0 {
		c.addrs = slices.Delete(c.addrs, presence.MaxAddrs, presence.MaxAddrs+excessCount)
	}
}

// evictContact deletes the least recently seen contact, preferring one that has
// never been a neighbour.
func (d *Dialer) evictContact() {
	var worst *contact
	for _, c := range d.contacts {
		if worst == nil || cmp.Or(boolcmp.TrueFirst(worst.wasNeighbour, c.wasNeighbour), c.lastSeen.Compare(worst.lastSeen)) < 0 {
			worst = c
		}
	}
	delete(d.contacts, worst.id)
}

// MarkConnected records that node id is connected at now, and resets its dial
// backoff. hasRecord is true if its presence record is stored.
func (d *Dialer) MarkConnected(id peer.ID, hasRecord bool, now time.Time) {
	if c := d.contacts[id]; c != nil {
		c.lastSeen = now
		c.wasNeighbour = c.wasNeighbour || hasRecord
		c.failureCount = 0
	}
}

// IsNewContact reports whether id is a contact that has never been a neighbour.
func (d *Dialer) IsNewContact(id peer.ID) bool {
	c := d.contacts[id]
	return c != nil && !c.wasNeighbour
}

// LookupSource returns how node id was discovered, or SourceExchange if it is
// not a contact.
func (d *Dialer) LookupSource(id peer.ID) presence.Source {
	if c := d.contacts[id]; c != nil {
		return c.source
	}
	return presence.SourceExchange
}

// PruneContacts deletes expired contacts and recomputes NetworkSize.
func (d *Dialer) PruneContacts(now time.Time) {
	d.networkSize = 1
	for id, c := range d.contacts {
		if d.describePeer(id).IsLive {
			c.lastSeen = now
		}
		switch idleDuration := now.Sub(c.lastSeen); {
		case idleDuration <= presence.UnreachableTTL:
			d.networkSize++
		case idleDuration > contactTTL || !c.wasNeighbour:
			delete(d.contacts, id)
		}
	}
}
