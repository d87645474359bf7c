package bingohost

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Guest is a player who uses a browser and has no node.
type Guest struct {
	Name      string    `cbor:"1,keyasint" json:"name"`
	Tickets   int       `cbor:"2,keyasint" json:"tickets"`
	TokenHash game.Hash `cbor:"3,keyasint" json:"-"` // hash of the guest's SessionToken
	// JoinedAfterRound is the last round that was dealt before the guest joined. Tickets and
	// wins under the same name up to that round belong to a removed guest.
	JoinedAfterRound int `cbor:"4,keyasint,omitempty" json:"-"`
	// TicketsRevision and TokenRevision order the changes to Tickets and to TokenHash
	// across seats; see [Amendment].
	TicketsRevision int `cbor:"5,keyasint,omitempty" json:"-"`
	TokenRevision   int `cbor:"6,keyasint,omitempty" json:"-"`

	home *peerList // set only in a [Directory], for another seat's guest
}

// Key identifies g in a change. For a guest of this seat, it is the name.
func (g Guest) Key() string {
	if g.home == nil {
		return g.Name
	}
	return g.Name + "\n" + formatSeatID(g.home.seatID) // no name has a line break
}

// A NameTakenError rejects a new guest whose name a guest of any seat has.
type NameTakenError struct{ Name string }

func (e *NameTakenError) Error() string {
	return fmt.Sprintf("the name %s is taken; add an initial or, if that is you, type your personal code", e.Name)
}

// A SessionToken is the secret that authenticates a guest's browser.
type SessionToken string

func (token SessionToken) computeHash() game.Hash {
	return wire.HashWithDomain("hall/key", []byte(token))
}

// saveGuest stores in r a changed guest of s's directory. One with no tickets is removed.
func (r *Registry) saveGuest(s *Snapshot, guest Guest) error {
	home := guest.home
	guest.home = nil
	if home == nil {
		index := slices.IndexFunc(r.Guests, func(other Guest) bool { return other.Name == guest.Name })
		r.Guests[index] = guest
		r.Guests = slices.DeleteFunc(r.Guests, func(other Guest) bool { return other.Tickets == 0 })
		return nil
	}
	r.Amendments = slices.DeleteFunc(r.Amendments, func(a Amendment) bool { return a.HomeID == home.seatID && a.Guest.Name == guest.Name })
	if !s.mayCall() || len(r.Amendments) >= maxAmendments {
		return fmt.Errorf("this laptop cannot change %s; do that on %s's laptop", guest.Name, home.nick)
	}
	r.Amendments = append(r.Amendments, Amendment{home.seatID, guest})
	return nil
}

// AddGuest registers a guest named input with ticketCount tickets, effective from the next
// deal, and returns the guest's session token.
func (c *Controller) AddGuest(input string, ticketCount int) (SessionToken, error) {
	name, err := wire.CleanName(input)
	if err != nil {
		return "", fmt.Errorf("%w; type another name", err)
	}
	token := SessionToken(rand.Text())
	return token, c.updateRegistry(func(r *Registry) error {
		s := c.TakeSnapshot()
		r.Guests = slices.DeleteFunc(r.Guests, func(guest Guest) bool { // those that a host has removed
			_, err := s.Directory.findGuestByKey(guest.Name)
			return err != nil
		})
		firstWord, _, _ := strings.Cut(name, " ")
		if err := s.checkHasSeat(); err != nil {
			return err
		}
		switch freeCount := s.Directory.CountFreeTickets(s.State.Settings); {
		case len(s.Directory.listGuestsNamed(name)) > 0:
			return &NameTakenError{name}
		case r.Locked:
			return errors.New("the host is taking no new players just now; ask them")
		case ticketCount < 1 || ticketCount > r.MaxTicketsPerGuest:
			return fmt.Errorf("choose from 1 to %d tickets, not %d", r.MaxTicketsPerGuest, ticketCount)
		case freeCount <= 0 || len(r.Guests) >= MaxGuests:
			return errors.New("this game has no room for more players; ask the host")
		case ticketCount > freeCount:
			return fmt.Errorf("you asked for %d tickets, and fewer are left; choose %d at most", ticketCount, freeCount)
		case wire.SameName(firstWord, paperHolderPrefix):
			return fmt.Errorf("a name that starts with %q is kept for paper tickets; choose another", firstWord)
		}
		revision := s.Directory.lastRevision // so that no amendment to an earlier guest applies
		r.Guests = append(r.Guests, Guest{
			Name: name, Tickets: ticketCount, TokenHash: token.computeHash(), JoinedAfterRound: s.State.Host.LastCommittedRound,
			TicketsRevision: revision, TokenRevision: revision,
		})
		return nil
	})
}

// SetTickets sets the ticket count of the guest with a [Guest.Key] from the next deal on. A
// ticketCount of 0 removes the guest; tickets that are already dealt stay in their round.
func (c *Controller) SetTickets(key string, ticketCount int) error {
	return c.updateRegistry(func(r *Registry) error {
		s := c.TakeSnapshot()
		guest, err := s.Directory.findGuestByKey(key)
		freeCount := s.Directory.CountFreeTickets(s.State.Settings)
		switch {
		case err != nil:
			return err
		case ticketCount < 0 || ticketCount > MaxTicketsPerGuest:
			return newGuestTicketCountError(ticketCount)
		case ticketCount-guest.Tickets > max(0, freeCount):
			return newTicketLimitError(s.State.Settings)
		case ticketCount == 0:
			c.cancelTransfer(key)
		}
		guest.Tickets, guest.TicketsRevision = ticketCount, guest.TicketsRevision+1
		return r.saveGuest(s, guest)
	})
}

func newGuestTicketCountError(ticketCount int) error {
	return fmt.Errorf("a guest has 1 to %d tickets, not %d", MaxTicketsPerGuest, ticketCount)
}

func newTicketLimitError(settings bingo.Settings) error {
	return fmt.Errorf("too many tickets: the limit is %d tickets for guests and on paper, on all laptops together; take some out first", settings.Tickets-1)
}

// SetJoinPolicy sets the ticket limit for new guests. If locked is true, no new guest may
// join.
func (c *Controller) SetJoinPolicy(maxTicketsPerGuest int, locked bool) error {
	if maxTicketsPerGuest < 1 || maxTicketsPerGuest > MaxTicketsPerGuest {
		return newGuestTicketCountError(maxTicketsPerGuest)
	}
	return c.updateRegistry(func(r *Registry) error {
		r.MaxTicketsPerGuest, r.Locked = maxTicketsPerGuest, locked
		return nil
	})
}

type transfer struct {
	guestKey     string
	expiresAt    time.Time
	failureLimit int // value of Controller.failedRedeemCount that invalidates the code
}

func (c *Controller) cancelTransfer(key string) {
	maps.DeleteFunc(c.transfersByCode, func(_ string, pending transfer) bool { return pending.guestKey == key })
}

// CreateTransferCode returns a single-use, six-digit code that transfers the guest with a
// [Guest.Key] to another browser.
func (c *Controller) CreateTransferCode(key string) (string, error) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if _, err := c.TakeSnapshot().Directory.findGuestByKey(key); err != nil {
		return "", err
	}
	c.cancelTransfer(key)
	for {
		n, _ := rand.Int(rand.Reader, big.NewInt(1_000_000)) // the reader never fails
		if code := fmt.Sprintf("%06d", n); c.transfersByCode[code].guestKey == "" {
			c.transfersByCode[code] = transfer{key, time.Now().Add(transferCodeTTL), c.failedRedeemCount + maxFailedRedeems}
			return code, nil
		}
	}
}

// RedeemTransferCode returns a new session token for the guest whose transfer code is in
// input, and invalidates the previous tokens and personal code.
func (c *Controller) RedeemTransferCode(input string) (SessionToken, error) {
	code := strings.Join(strings.FieldsFunc(input, func(r rune) bool { return !unicode.IsDigit(r) }), "")
	token := SessionToken(rand.Text())
	return token, c.updateRegistry(func(r *Registry) error {
		s, pending := c.TakeSnapshot(), c.transfersByCode[code]
		guest, err := s.Directory.findGuestByKey(pending.guestKey)
		if err != nil || time.Now().After(pending.expiresAt) || c.failedRedeemCount >= pending.failureLimit {
			c.failedRedeemCount++
			return errors.New("that code is wrong or too old; ask the host for a new one")
		}
		delete(c.transfersByCode, code)
		guest.TokenHash, guest.TokenRevision = token.computeHash(), guest.TokenRevision+1
		return r.saveGuest(s, guest)
	})
}
