package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
)

func TestEveryInvertedBitIsAnError(t *testing.T) {
	home, messages := NewHome(t.TempDir()), playGame(0).Table().Messages()
	must.Succeed(home.CreateDir())
	log := must.Get(home.CreateLog(Seat{Nick: "alice"}, messages[:2]))
	must.Succeed(log.Append(messages[2:4], false))
	must.Succeed(log.CloseWithoutSync())
	for _, path := range []string{home.logPath(messages[0].ID), must.Get(filepath.Glob("testdata/home1/tables/*.log"))[0]} {
		file := must.Get(os.ReadFile(path))
		for bit := range 8 * len(file) {
			file[bit/8] ^= 1 << (bit % 8)
			if _, _, err := parseRecords(file); err == nil {
				t.Fatalf("%s: inverted bit %d of byte %d of %d was not detected", path, bit%8, bit/8, len(file))
			}
			file[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestTornSyncMarkerIsRecovered(t *testing.T) {
	home, e := storeTable(t, t.TempDir(), playGame(0))
	file := must.Get(os.ReadFile(home.logPath(e.ID)))
	expected, _, _ := parseRecords(file)
	for missingCount := range recordHeaderSize + markerTagSize + markerTimeSize {
		if records, _, err := parseRecords(file[:len(file)-missingCount]); err != nil || len(records) != len(expected) {
			t.Errorf("without the last %d bytes: %d records and error %v, expected %d", missingCount, len(records), err, len(expected))
		}
	}
}

func TestDamagedLogIsReportedAndNeverReplaced(t *testing.T) {
	n := playGame(0)
	home, e := storeTable(t, t.TempDir(), n)
	path := home.logPath(e.ID)
	file := must.Get(os.ReadFile(path))
	if _, err := home.CreateLog(Seat{}, n.Table().Messages()); err == nil {
		t.Error("CreateLog replaced a seat's log")
	}
	for offset, expectedName := range map[int]string{0: "friday", 40: "friday", 200: "", len(file) - 1: "friday"} {
		damaged := bytes.Clone(file)
		damaged[offset] ^= 4
		must.Succeed(os.WriteFile(path, damaged, 0o600))
		_, err := home.FindTables(func(name string, id game.Hash) bool { return name == expectedName && id == e.ID })
		if logErr, ok := errors.AsType[*UnreadableLogError](err); !ok || logErr.Path != path {
			t.Errorf("offset %d: FindTables error is %v, expected one for %s", offset, err, path)
		}
		if _, err := home.CreateLog(Seat{}, n.Table().Messages()); err == nil || !bytes.Equal(must.Get(os.ReadFile(path)), damaged) {
			t.Errorf("offset %d: CreateLog replaced the damaged log", offset)
		}
	}
}

func TestLastWriteTimeIsTheLastMarkersTime(t *testing.T) {
	home, e := storeTable(t, t.TempDir(), playGame(0))
	path, expected := home.logPath(e.ID), time.Now().Add(-48*time.Hour)
	file := must.Get(os.ReadFile(path))
	records, _, _ := parseRecords(file)
	file = append(file, newSyncMarker(file, records[0].payload).encodeRecord(expected)...)
	must.Succeed(os.WriteFile(path, appendRecord(file, make([]byte, 100<<10)), 0o600))
	if actual := must.Get(home.readEntry(path)).LastWriteTime; !actual.Equal(expected) {
		t.Errorf("LastWriteTime is %v, expected %v", actual, expected)
	}
}

func TestResumedFormat1LogKeepsItsFormat(t *testing.T) {
	dir := t.TempDir()
	must.Succeed(os.CopyFS(dir, os.DirFS("testdata/home1")))
	home := NewHome(dir)
	e := must.Get(home.FindTables(func(string, game.Hash) bool { return true }))[0]
	table, log, err := home.ResumeTable(e, games)
	must.Succeed(errors.Join(err, log.Close()))
	if count := must.Get(home.LoadTable(e, games)).MessageCount(); count != table.MessageCount() || !e.LastWriteTime.Equal(e.Opened()) {
		t.Errorf("%d messages and LastWriteTime %v, expected %d and the charter's time", count, e.LastWriteTime, table.MessageCount())
	}
}
