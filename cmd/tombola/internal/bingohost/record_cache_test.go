package bingohost

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

const fakeQueryDuration = 100 * time.Millisecond

// A recordCacheFixture is a cache at a table whose displayed round alone has no key.
type recordCacheFixture struct {
	*RecordCache
	t          *testing.T
	snapshot   *Snapshot
	queryCount int
}

func newRecordCacheFixture(t *testing.T, roundCount int) *recordCacheFixture {
	f := &recordCacheFixture{t: t, snapshot: &Snapshot{Round: roundCount}}
	f.RecordCache = NewRecordCache(&Controller{middleware: identityMiddleware{}}, game.Secret{}.SigningKey(), func(round int) (*bingo.DrawRecord, error) {
		f.queryCount++
		time.Sleep(fakeQueryDuration)
		if round == roundCount {
			return &bingo.DrawRecord{}, nil
		}
		return &bingo.DrawRecord{SecretKey: &game.Hash{1}}, nil
	})
	return f
}

func (f *recordCacheFixture) fetchRound(round int) {
	if _, _, err := f.AttestRound(f.t.Context(), f.snapshot, round, Guest{Name: "Ann"}); err != nil {
		f.t.Error(err)
	}
}

func (f *recordCacheFixture) requireQueryCount(expected int) {
	f.t.Helper()
	if f.queryCount != expected {
		f.t.Fatalf("the session was queried %d times, expected %d", f.queryCount, expected)
	}
}

func TestGuestsShareQueryUntilRecordChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newRecordCacheFixture(t, 1)
		var fetching sync.WaitGroup
		for range 50 {
			fetching.Go(func() { f.fetchRound(1) })
		}
		fetching.Wait()
		f.requireQueryCount(1)
		f.snapshot.Cut.HasSecretKey = true
		f.fetchRound(1)
		f.requireQueryCount(2)
	})
}

func TestReloadsAreThrottledAndCacheIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pastCount = maxCachedRecords + 1
		f, startTime := newRecordCacheFixture(t, pastCount+1), time.Now()
		for round := 1; round <= pastCount; round++ {
			f.fetchRound(round)
		}
		if elapsed := time.Since(startTime); elapsed < 9*pastCount*fakeQueryDuration {
			t.Errorf("%d queries of %v were done in %v, expected them to take about a tenth of the time", pastCount, fakeQueryDuration, elapsed)
		}
		f.fetchRound(2)
		f.requireQueryCount(pastCount)
		f.fetchRound(1)
		f.requireQueryCount(pastCount + 1)

		startTime = time.Now()
		f.fetchRound(pastCount + 1)
		if elapsed := time.Since(startTime); elapsed != fakeQueryDuration {
			t.Errorf("the displayed round took %v, expected %v", elapsed, fakeQueryDuration)
		}
	})
}
