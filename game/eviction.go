package game

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A RoundEvicter is [Rules] whose messages reference none of another round, so
// that old rounds need not stay in memory.
type RoundEvicter interface {
	// EvictRound discards all of a decided round but its progress and report.
	EvictRound(round int)
	// ResetRound empties a round, whose messages are then validated again.
	ResetRound(round int)
}

// A reloadQuota limits how many evicted rounds each seat's late messages can
// have reloaded. Each is validated in full, so one seat could keep every node busy.
type reloadQuota struct {
	countByAuthor map[SeatID]int // in the current window
	windowIndex   uint32
}

// evictRounds evicts the rounds that are well before currentRound, and wholly
// within the log's first persistedCount messages.
func (t *Table) evictRounds(currentRound, persistedCount int) {
	if _, canEvict := t.rules.(RoundEvicter); !canEvict {
		return
	}
	t.messages.EvictRounds(currentRound, persistedCount, func(round uint32) {
		for _, e := range t.epochsByRound[round] {
			e.rules.(RoundEvicter).EvictRound(int(round))
		}
	})
}

// LoadRules returns the rules under which a round is played, after reloading it if it is evicted.
func (t *Table) LoadRules(round int) (Rules, error) {
	if !t.HasRoster() || round < 1 || round > t.lastRound() {
		return nil, fmt.Errorf("round %d has not been reached", round)
	}
	err := t.reloadRound(uint32(round))
	return t.findEpoch(round).rules, err
}

// isEvictableOutsideRounds reports whether the membership keeps all that the table
// needs of a valid message of kind, of which each change of seats adds one or two.
func isEvictableOutsideRounds(kind Kind) bool {
	return kind == wire.KindReturn || kind == wire.KindDepart || kind == wire.KindRemove || kind == wire.KindFollow
}

// reloadSlot makes the accepted messages in m's slot resident.
func (t *Table) reloadSlot(m *Message) error {
	if m.Round == 0 {
		return t.messages.ReloadSlot(m.Scope, m.Slot())
	}
	return t.reloadRound(m.Round)
}

// reloadRound validates and applies an evicted round again. It does nothing for a resident one.
func (t *Table) reloadRound(round uint32) error {
	if !t.messages.IsEvicted(round) {
		return nil
	}
	entries, err := t.messages.ReloadRound(round)
	if err != nil {
		return err
	}
	for _, e := range t.epochsByRound[round] {
		e.rules.(RoundEvicter).ResetRound(int(round))
	}
	for _, entry := range entries {
		apply, err := t.validateMessage(entry.Message)
		entry.ValidationErr = err
		t.messages.Insert(entry)
		if err == nil {
			apply()
		}
	}
	return nil
}

// isReloadRateLimited reports whether m must wait for its author's next quota.
func (t *Table) isReloadRateLimited(m *Message) bool {
	return t.messages.IsEvicted(m.Round) && t.reloadQuota.countByAuthor[m.Author] >= maxReloadsPerWindow
}

// resetReloadQuotas retries the rate-limited messages at the end of each window.
func (t *Table) resetReloadQuotas(clock *timers) {
	quota := &t.reloadQuota
	for len(quota.countByAuthor) > 0 && clock.hasExpired(Timer{Label: "reload window", Term: quota.windowIndex}, reloadWindow) {
		quota.windowIndex++
		clear(quota.countByAuthor)
		t.pool.MarkDependentsReady(msgset.Dependency{ReloadQuota: true})
		t.drainReadyQueue()
	}
}
