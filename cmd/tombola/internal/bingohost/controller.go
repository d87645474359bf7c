// Package bingohost manages one bingo seat's guests, its sold paper tickets and, at the
// caller's seat, the caller controls. It reads snapshots and submits commands, and does
// not depend on HTTP.
//
// The registry is replicated to the other seats, so that its guests play on while this
// seat is absent. A [Directory] merges the seat's own with theirs.
//
// A registry change is persisted before it is acknowledged. Host commands are not
// persisted, so calling is paused after a restart.
package bingohost

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/store"
)

// A Session is a node at a bingo table.
type Session interface {
	Nick() string
	Snapshot() game.Snapshot[game.State]
	SubmitCommand(context.Context, game.Command) error
}

// A Controller manages one seat's registry and caller controls. It is safe for concurrent
// use.
type Controller struct {
	home         store.Home
	registryFile store.VersionedFile[Registry]
	mode         bingo.HostMode
	session      Session
	middleware   Middleware
	wasStored    bool // the registry's file existed when c was opened

	// registry is atomic so that it can be read during a disk write.
	registry          atomic.Pointer[Registry]
	writeMu           sync.Mutex
	transfersByCode   map[string]transfer // guarded by writeMu
	failedRedeemCount int                 // guarded by writeMu

	directoryMu sync.Mutex
	peerLists   *bingo.GuestLists // of the latest snapshot that had any; guarded by directoryMu
	directory   *Directory        // a cache; guarded by directoryMu

	firstSettings   bingo.Settings                // the charter's
	agendaMu        sync.Mutex                    // orders StartRound and ChangeFormat
	requestedFormat atomic.Pointer[ticket.Format] // of the last ChangeFormat, if any
	requestedRound  int                           // of the last StartRound, or 0; guarded by agendaMu

	repeatCount  atomic.Int64
	claims       claimList
	revealedCall atomic.Pointer[callID]      // the last whose winners were revealed
	history      atomic.Pointer[history]     // of the last snapshot
	ticketIndex  atomic.Pointer[ticketIndex] // of the last snapshot
}

// Open loads the registry that home stores for a table, or creates one in memory. The seat
// must submit [Controller.ListInitialCommands] before its first step, and
// [Controller.Attach] must precede any method that reads the table.
func Open(home store.Home, tableID game.Hash, charter *game.Charter, mode bingo.HostMode) (*Controller, error) {
	c := &Controller{
		home: home, mode: mode, middleware: identityMiddleware{}, transfersByCode: map[string]transfer{},
		registryFile: store.VersionedFile[Registry]{Home: home, Name: "halls/" + tableID.String() + ".cbor", Version: registryVersion},
	}
	registry, err := c.registryFile.Read()
	if err != nil {
		return nil, err
	}
	c.firstSettings, err = wire.Decode[bingo.Settings](charter.Settings)
	if err != nil {
		return nil, err
	}
	c.wasStored = registry.MaxTicketsPerGuest != 0
	if !c.wasStored {
		registry.MaxTicketsPerGuest, registry.CallInterval = MaxTicketsPerGuest, c.firstSettings.Pace
		rand.Read(registry.Seed[:])
	}
	c.registry.Store(&registry)
	c.history.Store(&history{})
	return c, nil
}

// OpenHeadless is [Open] for a run without a page. A seat that has had a page keeps its
// tickets and, unless isAuto is set, calls no ball by itself at a hosted table.
func OpenHeadless(home store.Home, tableID game.Hash, charter *game.Charter, isAuto bool) (*Controller, error) {
	c, err := Open(home, tableID, charter, bingo.NoHost)
	if err == nil && c.wasStored && !isAuto {
		c.mode = bingo.ManualHost
	}
	return c, err
}

// MarkOperated stores the registry if it is new. Its file tells [OpenHeadless] that the
// seat has had a page.
func (c *Controller) MarkOperated() error {
	if c.wasStored {
		return nil
	}
	if err := c.registryFile.Write(*c.Registry()); err != nil {
		return &DiskError{err}
	}
	return nil
}

// Mode returns who operates the seat while it is the caller of a hosted table.
func (c *Controller) Mode() bingo.HostMode { return c.mode }

// ListInitialCommands returns the commands that put a seat under c's control.
func (c *Controller) ListInitialCommands() []game.Command {
	return append(c.Registry().listSettings(c.middleware), bingo.SetHostMode{Mode: c.mode})
}

// Attach sets the session that c controls.
func (c *Controller) Attach(session Session) { c.session = session }

// Registry returns the current registry, which must not be modified.
func (c *Controller) Registry() *Registry { return c.registry.Load() }

// updateRegistry applies update to a copy of the registry, persists the copy, and then
// publishes it and submits it to the seat.
func (c *Controller) updateRegistry(update func(*Registry) error) error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	registry := *c.Registry()
	registry.Guests, registry.Sold = slices.Clone(registry.Guests), slices.Clone(registry.Sold)
	registry.Amendments, registry.SuspendedSeatIDs = slices.Clone(registry.Amendments), slices.Clone(registry.SuspendedSeatIDs)
	registry.Revision++
	if err := update(&registry); err != nil {
		return err
	}
	if err := c.registryFile.Write(registry); err != nil {
		return &DiskError{err}
	}
	c.publishRegistry(&registry)
	return nil
}

// publishRegistry makes registry the current one. c.writeMu must be held.
func (c *Controller) publishRegistry(registry *Registry) {
	c.registry.Store(registry)
	for _, setting := range registry.listSettings(c.middleware) {
		// The change is stored, so it must not be cancelled. Only a stopped session
		// rejects it, and the next session reads the file.
		_ = c.session.SubmitCommand(context.Background(), setting)
	}
}

// A DiskError reports that a registry update was discarded because the write failed.
type DiskError struct{ error }

func (e *DiskError) Error() string {
	return fmt.Sprintf("the change cannot be stored (%v); make room on the disk", e.error)
}
