package web

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

func TestLogIncludesEvictedRounds(t *testing.T) {
	server := newClassicHostServer(t, 8)
	server.joinGuest("Ann", 1)
	for _, rounds := range [][2]int{{1, 5}, {6, 6}, {7, 45}} { // a short log, an increment, and more than maxLogMessages
		server.playRounds(rounds[0], rounds[1])
		server.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return s.Round > rounds[1] })
		got := must.Get(server.listLogMessages(nil))
		whole := must.Get(game.Audit(strings.NewReader(server.get("/api/transcript/"+server.currentTable().ID().String())), games)).Table
		expected := must.Get(whole.DescribeMessages(max(0, whole.MessageCount()-maxLogMessages), whole.MessageCount()))
		slices.Reverse(expected)
		if !slices.Equal(got, expected) {
			t.Fatalf("after round %d the log has %d messages, expected the last %d of %d", rounds[1], len(got), len(expected), whole.MessageCount())
		}
	}
}

func TestTableListCacheMatchesStore(t *testing.T) {
	server := newTestServer(t, "alice")
	home := server.cfg.Node.Home()
	first := storeGame(t, home, 1)
	log, later := filepath.Join(filepath.Dir(server.stateFile.Path()), "tables", first.String()+".log"), time.Now().Add(time.Hour)
	for step, change := range []func() error{
		func() error { return nil },
		func() error { storeGame(t, home, 2); return nil },
		func() error { return home.SetOutcome(first, "unfinished") },
		func() error { return home.SetOutcome(first, "") },
		func() error { return home.SetOutcome(first, "won by Ann") },
		func() error { return home.MarkLeft(first) },
		func() error { return os.Chtimes(log, later, later) },
		func() error { return home.DeleteTable(first) },
	} {
		changed := change()
		got, _, err := server.tableListCache.ListTables()
		if expected, _, _ := home.ListTables(); changed != nil || err != nil || len(expected) == 0 || !reflect.DeepEqual(got, expected) {
			t.Errorf("after step %d (%v, %v) it has %+v, expected %+v", step, changed, err, got, expected)
		}
	}
}
