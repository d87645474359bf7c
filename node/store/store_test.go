package store

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

var (
	games   = game.Catalog{bingo.Name: bingo.Open}
	rewrite = flag.Bool("rewrite", false, "regenerate the golden home in testdata; not allowed for a released format")
)

func playGame(allowlistSize int) *sim.Node {
	settings := bingo.Settings{Format: ticket.Format{Style: ticket.Classic, Deck: 8}, Play: true, Tickets: 1}
	c := game.Charter{Name: "friday", Game: bingo.Name, Settings: wire.Encode(settings), SeatCount: 1, RoundCount: 1, MessageTimeout: time.Second, CallerTimeout: time.Minute}
	if allowlistSize > 0 {
		c.Admit = append(make([]identity.Fingerprint, allowlistSize), sim.NewCard("alice").Certificate().Fingerprint())
	}
	w := sim.New(sim.Config{Charter: c, Games: games, Callers: 1})
	must.Succeed(w.Run(time.Minute, w.IsDone))
	return w.Nodes[0]
}

// storeTable returns a home that holds n's table, written in two batches.
func storeTable(t testing.TB, dir string, n *sim.Node) (Home, Entry) {
	home, messages := NewHome(dir), n.Table().Messages()
	must.Succeed(home.CreateDir())
	log := must.Get(home.CreateLog(Seat{Secret: n.Secret, Nick: n.Nick}, messages[:2]))
	must.Succeed(log.Append(messages[2:], true))
	must.Succeed(log.Close())
	entries, unreadable, err := home.ListTables()
	if len(entries) != 1 || len(unreadable) > 0 || err != nil {
		t.Fatalf("ListTables returned %d tables, unreadable %v, error %v; expected 1 table", len(entries), unreadable, err)
	}
	return home, entries[0]
}

func TestStoredTableRoundTrips(t *testing.T) {
	for _, allowlistSize := range []int{0, wire.MaxListedCards - 1} {
		n := playGame(allowlistSize)
		home, e := storeTable(t, t.TempDir(), n)
		if e.ID != n.Table().ID() || e.Secret != n.Secret || e.Charter.Name != "friday" || e.Ended() || e.Left {
			t.Errorf("unexpected entry %+v", e)
		}
		if table := must.Get(home.LoadTable(e, games)); len(table.Messages()) != len(n.Table().Messages()) || table.DescribeOutcome() != n.Table().DescribeOutcome() {
			t.Errorf("loaded %d messages with outcome %q, expected %d with %q", len(table.Messages()), table.DescribeOutcome(), len(n.Table().Messages()), n.Table().DescribeOutcome())
		}
	}
}

func TestCrashLosesOnlyUnsyncedRecords(t *testing.T) {
	home, messages := NewHome(t.TempDir()), playGame(0).Table().Messages()
	must.Succeed(home.CreateDir())
	const syncedCount = 6
	log := must.Get(home.CreateLog(Seat{Nick: "alice"}, messages[:syncedCount]))
	syncedSize := len(must.Get(os.ReadFile(home.logPath(messages[0].ID))))
	must.Succeed(log.Append(messages[syncedCount:], false))
	must.Succeed(log.CloseWithoutSync())
	file := must.Get(os.ReadFile(home.logPath(messages[0].ID)))
	completeCount, end := syncedCount, syncedSize
	for offset := syncedSize; offset < len(file); offset++ {
		if offset == end+recordHeaderSize+len(messages[completeCount].Bytes()) {
			completeCount, end = completeCount+1, offset
		}
		zeroed := slices.Clone(file)
		zeroed[offset] ^= 0xff
		clear(zeroed[offset+1 : min(len(file), offset+512)])
		for name, crashed := range map[string][]byte{"truncated": file[:offset], "padded": slices.Concat(zeroed[:offset+1], make([]byte, 4096)), "zeroed": zeroed} {
			if records, actualEnd, err := parseRecords(crashed); err != nil || len(records) != 1+completeCount || actualEnd != end {
				t.Fatalf("%s at %d: %d records ending at %d, expected %d ending at %d: %v", name, offset, len(records), actualEnd, 1+completeCount, end, err)
			}
		}
	}
}

func TestResumeAppendsAfterLastCompleteRecord(t *testing.T) {
	n := playGame(0)
	home, e := storeTable(t, t.TempDir(), n)
	file := must.Get(os.ReadFile(home.logPath(e.ID)))
	must.Succeed(os.WriteFile(home.logPath(e.ID), file[:len(file)/2], 0o600))
	table, log, err := home.ResumeTable(e, games)
	if err != nil {
		t.Fatal(err)
	}
	must.Succeed(log.Append(n.Table().Messages()[len(table.Messages()):], false))
	must.Succeed(log.Close())
	if reloaded := must.Get(home.LoadTable(e, games)); len(table.Messages()) >= len(reloaded.Messages()) || reloaded.DescribeOutcome() != n.Table().DescribeOutcome() {
		t.Error("the log is incomplete after appending the lost messages")
	}
}

func TestCorruptionBeforeSyncMarkerIsAnError(t *testing.T) {
	home, e := storeTable(t, t.TempDir(), playGame(0))
	file := must.Get(os.ReadFile(home.logPath(e.ID)))
	corruptAt := func(offset int) []byte {
		changed := slices.Clone(file)
		changed[offset] ^= 1
		return changed
	}
	for offset := range file {
		if _, _, err := parseRecords(corruptAt(offset)); err == nil {
			t.Fatalf("corruption at offset %d of %d was not detected", offset, len(file))
		}
	}
	must.Succeed(os.WriteFile(home.logPath(e.ID), corruptAt(len(file)/2), 0o600))
	if _, _, err := home.ResumeTable(e, games); err == nil || !strings.Contains(err.Error(), "damaged at byte") {
		t.Errorf("ResumeTable error = %v, expected a corruption error", err)
	}
	if !bytes.Equal(must.Get(os.ReadFile(home.logPath(e.ID))), corruptAt(len(file)/2)) {
		t.Error("ResumeTable modified the corrupt log")
	}
}

func TestHomeLockIsExclusive(t *testing.T) {
	home := NewHome(filepath.Join(t.TempDir(), "new", "home"))
	unlock := must.Get(home.Lock())
	if _, err := home.Lock(); err == nil || !strings.Contains(err.Error(), "another node is using") {
		t.Errorf("second Lock error = %v, expected a lock conflict", err)
	}
	must.Succeed(unlock())
	must.Succeed(must.Get(home.Lock())())
}

func TestFilesAreReadableOnlyByOwner(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no Unix permission bits")
	}
	dir := filepath.Join(t.TempDir(), "home")
	home, e := storeTable(t, dir, playGame(0))
	must.Succeed(home.SetIdentity(must.Get(home.LoadIdentity())))
	must.Succeed(home.SetOutcome(e.ID, "won"))
	must.Succeed(home.MarkLeft(e.ID))
	must.Succeed(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if mode := must.Get(d.Info()).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	}))
}

func TestHomeFormat1(t *testing.T) {
	const goldenDir = "testdata/home1"
	if *rewrite {
		must.Succeed(os.RemoveAll(goldenDir))
		home, e := storeTable(t, goldenDir, playGame(0))
		must.Succeed(home.SetIdentity(Identity{Version: identityVersion, Seed: bytes.Repeat([]byte{7}, 32), Port: 4001}))
		must.Succeed(home.SetOutcome(e.ID, must.Get(home.LoadTable(e, games)).DescribeOutcome()))
		must.Succeed(home.MarkLeft(e.ID))
	}
	home := NewHome(goldenDir)
	entries, _, err := home.ListTables()
	if err != nil || len(entries) != 1 {
		t.Fatalf("%d tables: %v", len(entries), err)
	}
	e, id := entries[0], must.Get(home.LoadIdentity())
	table := must.Get(home.LoadTable(e, games))
	if !e.Left || e.Outcome != "won by alice on ball 4" || table.DescribeOutcome() != "won by alice on call 4 (ball 8)" || id.Port != 4001 || id.Seed[0] != 7 {
		t.Errorf("unexpected golden home: entry %+v, outcome %q, identity %+v", e, table.DescribeOutcome(), id)
	}
	if table.Seats()[0].ID != e.Secret.ID() || table.Seats()[0].ShareKey != e.Secret.ShareKey().Public() {
		t.Error("the stored secret no longer derives the seat's keys")
	}
}

func FuzzLog(f *testing.F) {
	home, e := storeTable(f, f.TempDir(), playGame(0))
	f.Add(must.Get(os.ReadFile(home.logPath(e.ID))))
	f.Fuzz(func(t *testing.T, file []byte) {
		records, end, _ := parseRecords(file)
		for _, record := range records {
			if !bytes.Contains(file[:end], appendRecord(nil, record.payload)) {
				t.Errorf("the file does not hold %x", record)
			}
		}
		_, _ = replayLog(file, games)
	})
}

func TestLongLogFindsEveryMessage(t *testing.T) {
	n := playGame(0)
	home, e := storeTable(t, t.TempDir(), n)
	messages := n.Table().Messages()
	_, log, err := home.ResumeTable(e, games)
	must.Succeed(err)
	var absent []game.Hash
	for i := range 5 * maxBufferBytes / rowSize {
		m := n.Secret.Sign(e.ID, game.UnsignedMessage{Body: make([]byte, i%7), Index: uint32(i)})
		if i%2 == 0 {
			absent = append(absent, m.ID)
			continue
		}
		must.Succeed(log.Append([]*game.Message{m}, i%1000 == 1))
		messages = append(messages, m)
	}
	for expected, m := range messages {
		if logIndex, found, err := log.FindMessage(m.ID); logIndex != expected || !found || err != nil || !bytes.Equal(must.Get(log.ReadMessage(logIndex)), m.Bytes()) {
			t.Fatalf("message %d has index %d (found %v, error %v)", expected, logIndex, found, err)
		}
	}
	for _, id := range absent {
		if _, found, err := log.FindMessage(id); found || err != nil {
			t.Fatalf("a message that was never stored is found (%v)", err)
		}
	}
	indexInfo := must.Get(os.Stat(home.tablePath(e.ID, ".index")))
	must.Succeed(log.Close())
	if _, err := os.Stat(home.tablePath(e.ID, ".index")); indexInfo.Size() < 2*maxBufferBytes || err == nil {
		t.Errorf("index file had %d bytes and Stat error %v after Close, expected two flushes and deletion", indexInfo.Size(), err)
	}
}
