package bingohost

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A guestList is the part of a [Registry] that is replicated to the other seats, as
// [bingo.GuestList.Data]. Its token hashes travel apart, as the Credentials.
type guestList struct {
	Guests     []Guest              `cbor:"1,keyasint,omitempty"`
	Sold       []paperticket.Ticket `cbor:"2,keyasint,omitempty"`
	Amendments []Amendment          `cbor:"3,keyasint,omitempty"`
	URLs       []string             `cbor:"4,keyasint,omitempty"` // of the guests' page
}

// An Amendment is a host's change to a guest of another seat. Each of its two revisions
// overrides a lower one in the home seat's list. A Guest with no tickets is removed.
type Amendment struct {
	HomeID game.SeatID `cbor:"1,keyasint"`
	Guest  Guest       `cbor:"2,keyasint"`
}

// A peerList is another seat's decoded list.
type peerList struct {
	guestList
	seatID  game.SeatID
	nick    string
	mayCall bool
}

// listRecords returns l's guest records, in the order of its credentials.
func (l *guestList) listRecords() (records []*Guest) {
	for index := range l.Guests {
		records = append(records, &l.Guests[index])
	}
	for index := range l.Amendments {
		records = append(records, &l.Amendments[index].Guest)
	}
	return records
}

// EncodeGuestList implements [bingo.GuestRegistry].
func (r *Registry) EncodeGuestList() bingo.GuestList {
	if len(r.Guests)+len(r.Sold)+len(r.Amendments)+len(r.guestURLs) == 0 {
		return bingo.GuestList{Revision: r.Revision}
	}
	list := guestList{slices.Clone(r.Guests), r.Sold, slices.Clone(r.Amendments), r.guestURLs}
	var credentials []byte
	for _, record := range list.listRecords() {
		credentials = append(credentials, record.TokenHash[:]...)
		record.TokenHash = game.Hash{}
	}
	return bingo.GuestList{Revision: r.Revision, Data: wire.Encode(list), Credentials: credentials}
}

// decodePeerList returns an error unless source is a list that an honest seat can have.
// Without source's credentials, each token hash is zero.
func decodePeerList(source bingo.GuestList) (*peerList, error) {
	list, err := wire.Decode[guestList](source.Data)
	if err != nil {
		return nil, err
	}
	if err := list.validate(); err != nil {
		return nil, err
	}
	const hashSize = len(game.Hash{})
	records := list.listRecords()
	for index, record := range records {
		record.TokenHash = game.Hash{}
		if len(source.Credentials) == hashSize*len(records) {
			record.TokenHash = game.Hash(source.Credentials[index*hashSize:])
		}
	}
	return &peerList{list, source.SeatID, source.Nick, source.MayCall}, nil
}

func (l *guestList) validate() error {
	if len(l.Guests) > MaxGuests || len(l.Amendments) > maxAmendments || len(l.URLs) > maxGuestURLs {
		return fmt.Errorf("the list has %d guests, %d amendments and %d URLs, limits are %d, %d and %d",
			len(l.Guests), len(l.Amendments), len(l.URLs), MaxGuests, maxAmendments, maxGuestURLs)
	}
	for _, record := range l.listRecords() {
		if err := record.validate(); err != nil {
			return err
		}
	}
	for _, sold := range l.Sold {
		if !sold.Serial.IsWellFormed() {
			return fmt.Errorf("serial is %.24q, expected the form 0042-KM", sold.Serial)
		}
	}
	if index := slices.IndexFunc(l.URLs, func(text string) bool { return !isGuestURL(text) }); index >= 0 {
		return fmt.Errorf("guest URL is %.64q, expected an http or https URL of at most %d bytes", l.URLs[index], maxGuestURLBytes)
	}
	return nil
}

func (g *Guest) validate() error {
	if g.Tickets < 0 || g.Tickets > MaxTicketsPerGuest {
		return newGuestTicketCountError(g.Tickets)
	}
	if revision := max(g.TicketsRevision, g.TokenRevision); revision > maxRevision {
		return fmt.Errorf("a guest's revision is %d, limit is %d", revision, maxRevision)
	}
	return wire.Protocol2.CheckName(g.Name)
}

func isGuestURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && len(text) <= maxGuestURLBytes && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// SetGuestURLs tells the other seats where phones reach this node. It is not stored.
func (c *Controller) SetGuestURLs(urls []string) {
	urls = slices.DeleteFunc(slices.Clone(urls), func(text string) bool { return !isGuestURL(text) })
	urls = urls[:min(len(urls), maxGuestURLs)]
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if registry := *c.Registry(); !slices.Equal(registry.guestURLs, urls) {
		registry.guestURLs = urls
		c.publishRegistry(&registry)
	}
}
