package web

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node/store"
)

func TestReadGoldenPersistentState(t *testing.T) {
	expected := persistentState{"token", 8080, 8081, "alice", game.Hash{1}, true}
	if got, err := newStateFile(store.NewHome("testdata")).Read(); err != nil || got != expected {
		t.Error(got, err)
	}
}

// Resuming truncates and marks a log, which would invalidate the offset at which its session writes.
func TestResumeOfActiveTableDoesNotModifyLog(t *testing.T) {
	server := newHostServer(t, 2) // it waits for a player, and writes nothing
	server.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return len(s.Players) == 1 })
	id := server.currentTable().ID()
	path := filepath.Join(filepath.Dir(server.stateFile.Path()), "tables", id.String()+".log")
	before := must.Get(os.Stat(path)).Size()
	r := server.sendRequest("POST", "/api/resume", encodeJSON(map[string]game.Hash{"id": id}))
	if after := must.Get(os.Stat(path)).Size(); r.status != http.StatusBadRequest || after != before {
		t.Errorf("it gives %d, and the log goes from %d to %d bytes", r.status, before, after)
	}
}
