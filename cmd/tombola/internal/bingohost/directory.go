package bingohost

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Directory is the guests of all seats as one seat knows them, with the hosts'
// amendments applied. It is immutable.
type Directory struct {
	registry *Registry
	source   *bingo.GuestLists // nil if the node has had no seat in a roster
	peers    []*peerList

	guests           []Guest // grouped by home seat, the seat's own first
	indexByTokenHash map[game.Hash]int
	lastRevision     int // of any amendment

	// These cache what requires a check of every sold ticket.
	soldTicketsByFormat sync.Map // ticket.Format to []paperticket.Ticket
	ticketCounts        sync.Map // ticketCountKey to int
}

// A guestID identifies a guest across seats. A removed guest's name can be taken again.
type guestID struct {
	homeID           game.SeatID
	name             string
	joinedAfterRound int
}

func newDirectory(registry *Registry, source *bingo.GuestLists) *Directory {
	d := &Directory{registry: registry, source: source, guests: slices.Clone(registry.Guests), indexByTokenHash: map[game.Hash]int{}}
	amendments := slices.Clone(registry.Amendments)
	known := cmp.Or(source, &bingo.GuestLists{})
	for _, list := range known.Lists {
		peer, err := decodePeerList(list)
		if err != nil {
			continue // it is empty, or from a faulty seat, which loses only its own guests
		}
		d.peers = append(d.peers, peer)
		for _, guest := range peer.Guests {
			guest.home = peer
			d.guests = append(d.guests, guest)
		}
		if peer.mayCall {
			amendments = append(amendments, peer.Amendments...)
		}
	}
	d.applyAmendments(amendments, known.ReaderID)
	for index, guest := range slices.Backward(d.guests) { // so that the seat's own take precedence
		if guest.hasCredential() {
			d.indexByTokenHash[guest.TokenHash] = index
			d.indexByTokenHash[registry.deriveLocalToken(guest).computeHash()] = index
		}
	}
	return d
}

func (d *Directory) applyAmendments(amendments []Amendment, ownID game.SeatID) {
	guestsByID := map[guestID]*Guest{}
	for index, guest := range d.guests {
		id := guestID{ownID, guest.Name, guest.JoinedAfterRound}
		if guest.home != nil {
			id.homeID = guest.home.seatID
		}
		guestsByID[id] = &d.guests[index]
	}
	for _, amendment := range amendments {
		changed := amendment.Guest
		d.lastRevision = max(d.lastRevision, changed.TicketsRevision, changed.TokenRevision)
		guest := guestsByID[guestID{amendment.HomeID, changed.Name, changed.JoinedAfterRound}]
		if guest == nil {
			continue
		}
		if changed.TicketsRevision > guest.TicketsRevision {
			guest.Tickets, guest.TicketsRevision = changed.Tickets, changed.TicketsRevision
		}
		// A home seat that may not call cannot read an amendment's hash, and so may publish zero.
		if changed.TokenRevision > guest.TokenRevision || (changed.TokenRevision == guest.TokenRevision && !guest.hasCredential()) {
			guest.TokenHash, guest.TokenRevision = changed.TokenHash, changed.TokenRevision
		}
	}
	d.guests = slices.DeleteFunc(d.guests, func(guest Guest) bool { return guest.Tickets == 0 })
}

// Directory returns the directory for the current registry and the last snapshot.
func (c *Controller) Directory() *Directory {
	c.directoryMu.Lock()
	defer c.directoryMu.Unlock()
	if registry := c.Registry(); c.directory == nil || c.directory.registry != registry || c.directory.source != c.peerLists {
		c.directory = newDirectory(registry, c.peerLists)
	}
	return c.directory
}

// recordPeerLists keeps lists, which may be nil, unless c has later ones.
func (c *Controller) recordPeerLists(lists *bingo.GuestLists) {
	c.directoryMu.Lock()
	defer c.directoryMu.Unlock()
	if lists != nil && (c.peerLists == nil || lists.Version > c.peerLists.Version) {
		c.peerLists = lists
	}
}

// FindGuest returns the guest that token authenticates, and whether there is one.
func (d *Directory) FindGuest(token SessionToken) (Guest, bool) {
	if index, found := d.indexByTokenHash[token.computeHash()]; found {
		return d.guests[index], true
	}
	return Guest{}, false
}

// ListOwnGuests returns the guests who joined at this seat.
func (d *Directory) ListOwnGuests() []Guest { return d.listGuestsOf(nil) }

// listGuestsOf returns the guests of home, which is nil for this seat. The result must not
// be modified.
func (d *Directory) listGuestsOf(home *peerList) []Guest {
	start := slices.IndexFunc(d.guests, func(guest Guest) bool { return guest.home == home })
	if start < 0 {
		return []Guest{}
	}
	end := start
	for end < len(d.guests) && d.guests[end].home == home {
		end++
	}
	return slices.Clip(d.guests[start:end])
}

func (d *Directory) findGuestByKey(key string) (Guest, error) {
	index := slices.IndexFunc(d.guests, func(guest Guest) bool { return guest.Key() == key })
	if index < 0 {
		return Guest{}, fmt.Errorf("no guest here is named %.32q", key)
	}
	return d.guests[index], nil
}

func (d *Directory) listGuestsNamed(name string) []Guest {
	return slices.DeleteFunc(slices.Clone(d.guests), func(guest Guest) bool { return !wire.SameName(guest.Name, name) })
}

// buildRegistryOf returns the seat's registry with the effective guests and the sold
// tickets of home, or its own if home is nil.
func (d *Directory) buildRegistryOf(home *peerList) *Registry {
	registry := &Registry{Seed: d.registry.Seed, Guests: d.listGuestsOf(home), Sold: d.registry.Sold}
	if home != nil {
		registry.Seed, registry.Sold = wire.HashWithDomain("hall/adopted", registry.Seed[:], home.seatID[:]), home.Sold
	}
	return registry
}

// loadOrCompute returns the value that cache has for key, after storing compute's if it has none.
func loadOrCompute[V any](cache *sync.Map, key any, compute func() V) V {
	value, isCached := cache.Load(key)
	if !isCached {
		value, _ = cache.LoadOrStore(key, compute())
	}
	return value.(V)
}
