package bingohost

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// A NoRecordError reports that a round has no draw record.
type NoRecordError struct {
	Round  int
	Reason string
}

func (e *NoRecordError) Error() string {
	return fmt.Sprintf("round %d has no record: %s", e.Round, e.Reason)
}

// A RecordCache serves the rounds' draw records to guests. A query holds the session's lock,
// and may reload a round, so all guests share one. It is safe for concurrent use.
type RecordCache struct {
	controller  *Controller
	signingKey  ed25519.PrivateKey
	queryRecord func(round int) (*bingo.DrawRecord, error)

	// Each semaphore admits one query. The displayed round has its own, so that it does not
	// wait for reloads.
	displayedSemaphore, pastSemaphore chan struct{}

	mu      sync.Mutex
	entries []*recordEntry // the most recently used is last
}

// A recordEntry is the result of one query. It is immutable.
type recordEntry struct {
	round     int
	version   recordVersion
	expiresAt time.Time // zero for a complete record
	err       error

	encoded         json.RawMessage
	hash            game.Hash
	ticketsByHolder map[holderID][]ticket.Ticket
}

// A recordVersion changes with the displayed round's record. It is zero for a past round.
type recordVersion struct {
	cut       Cut
	phase     bingo.Phase
	ballCount int
}

// NewRecordCache returns a cache of queryRecord's results, which it attests with signingKey.
func NewRecordCache(c *Controller, signingKey ed25519.PrivateKey, queryRecord func(round int) (*bingo.DrawRecord, error)) *RecordCache {
	return &RecordCache{
		controller: c, signingKey: signingKey, queryRecord: queryRecord,
		displayedSemaphore: make(chan struct{}, 1), pastSemaphore: make(chan struct{}, 1),
	}
}

// AttestRound returns the record of round so far as JSON, and the seat's attestation of it
// for guest. s must be a snapshot that is at least as recent as any that guest has seen.
func (c *RecordCache) AttestRound(ctx context.Context, s *Snapshot, round int, guest Guest) (json.RawMessage, *receipt.Attestation, error) {
	switch {
	case round < 1 || round > s.Round:
		return nil, nil, &NoRecordError{round, "it has not begun"}
	case s.Cut.Method == bingo.NoCutName:
		return nil, nil, &NoRecordError{round, "guests do not cut the deck at this table"}
	}
	entry, err := c.getOrLoadEntry(ctx, s, round)
	if err != nil {
		return nil, nil, err
	}
	tickets := []ticket.Ticket{}
	if round > guest.JoinedAfterRound {
		tickets = append(tickets, entry.ticketsByHolder[s.identifyGuest(guest.home, guest.Name)]...)
	}
	return entry.encoded, receipt.Attest(c.signingKey, entry.hash, guest.Name, tickets), nil
}

func (c *RecordCache) getOrLoadEntry(ctx context.Context, s *Snapshot, round int) (*recordEntry, error) {
	semaphore, version, pauseFactor := c.pastSemaphore, recordVersion{}, time.Duration(reloadPauseFactor)
	if round == s.Round {
		semaphore, version, pauseFactor = c.displayedSemaphore, recordVersion{s.Cut, s.Phase, len(s.Balls)}, 0
	}
	if entry := c.findEntry(round, version); entry != nil {
		return entry, entry.err
	}
	select {
	case semaphore <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	start := time.Now()
	entry := c.findEntry(round, version)
	if entry == nil {
		entry = c.loadEntry(round, version)
		c.storeEntry(entry)
	}
	time.AfterFunc(pauseFactor*time.Since(start), func() { <-semaphore })
	return entry, entry.err
}

// findEntry returns the valid entry for a version of round, or nil.
func (c *RecordCache) findEntry(round int, version recordVersion) *recordEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	index := slices.IndexFunc(c.entries, func(entry *recordEntry) bool { return entry.round == round })
	if index < 0 {
		return nil
	}
	entry := c.entries[index]
	if !entry.expiresAt.IsZero() && (entry.version != version || time.Now().After(entry.expiresAt)) {
		return nil
	}
	c.entries = append(slices.Delete(c.entries, index, index+1), entry)
	return entry
}

func (c *RecordCache) storeEntry(entry *recordEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(slices.DeleteFunc(c.entries, func(old *recordEntry) bool { return old.round == entry.round }), entry)
	byteCount := 0
	for _, entry := range c.entries {
		byteCount += len(entry.encoded)
	}
	for len(c.entries) > 1 && (byteCount > maxCachedRecordBytes || len(c.entries) > maxCachedRecords) {
		byteCount -= len(c.entries[0].encoded)
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}

func (c *RecordCache) loadEntry(round int, version recordVersion) *recordEntry {
	record, err := c.queryRecord(round)
	if errors.Is(err, bingo.ErrNoDrawRecord) {
		err = &NoRecordError{round, "no deal of it is final"}
	}
	entry := &recordEntry{round: round, version: version, err: err}
	if err != nil || record.SecretKey == nil {
		entry.expiresAt = time.Now().Add(incompleteRecordTTL)
	}
	if err != nil {
		return entry
	}
	record = c.controller.middleware.RewriteRecord(record)
	entry.encoded, entry.err = json.Marshal(record)
	entry.hash, entry.ticketsByHolder = receipt.HashRecord(record), map[holderID][]ticket.Ticket{}
	for index, opening := range record.Openings {
		for _, owned := range opening.Tickets {
			holder := holderID{cmp.Or(owned.HomeSeat, record.Statement.Dealers[index].Nick), owned.Guest}
			entry.ticketsByHolder[holder] = append(entry.ticketsByHolder[holder], owned.Numbers)
		}
	}
	return entry
}
