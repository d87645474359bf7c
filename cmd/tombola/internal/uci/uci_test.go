package uci_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/uci"
)

// newScriptEngine returns the command of an engine that handles "go" by running the shell
// code goHandler.
func newScriptEngine(goHandler string) []string {
	return []string{"sh", "-c", `while read -r word rest; do case $word in
uci) printf 'id name script\r\nuciok\r\n';; isready) echo readyok;; position) position=$rest;; go) ` + goHandler + `;; esac; done`}
}

func startEngine(t *testing.T, command []string) *uci.Engine {
	t.Helper()
	e, err := uci.Start(t.Context(), command)
	if err == nil {
		t.Cleanup(e.Close)
		err = e.NewGame(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestRequestMoveSendsPositionAndMoveTime(t *testing.T) {
	e := startEngine(t, newScriptEngine(`echo info string bestmove no; echo bestmove "$(echo $position $rest | tr ' ' _)" ponder a1a2`))
	for expected, moves := range map[string][]string{"startpos_movetime_250": nil, "startpos_moves_e2e4_e7e5_movetime_250": {"e2e4", "e7e5"}} {
		if got, err := e.RequestMove(t.Context(), moves, 250*time.Millisecond); got != expected {
			t.Errorf("the engine received %q, expected %q: %v", got, expected, err)
		}
	}
}

func TestEngineEnvironmentOmitsSecrets(t *testing.T) {
	t.Setenv("TOMBOLA_PIN", "1234")
	t.Setenv("TOMBOLA_SECRET", "sesame")
	t.Setenv("ENGINE_BOOK", "kept")
	if got, err := startEngine(t, newScriptEngine(`echo bestmove $TOMBOLA_PIN$TOMBOLA_SECRET$ENGINE_BOOK`)).RequestMove(t.Context(), nil, 0); got != "kept" {
		t.Errorf("the engine's environment has %q, expected only ENGINE_BOOK: %v", got, err)
	}
}

func TestEngineFailuresReturnErrors(t *testing.T) {
	if _, err := uci.Start(t.Context(), []string{"true"}); err == nil || !strings.Contains(err.Error(), "implements UCI") {
		t.Errorf("a program that does not implement UCI: %v", err)
	}
	if _, err := uci.Start(t.Context(), []string{"/no/such/engine"}); err == nil {
		t.Error("Start returned no error for a missing program")
	}
	if _, err := startEngine(t, newScriptEngine("exit 3")).RequestMove(t.Context(), nil, 0); err == nil || !strings.Contains(err.Error(), "stopped") {
		t.Errorf("an engine that exits: %v", err)
	}
	// Close must kill an engine that neither responds nor exits.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := startEngine(t, newScriptEngine("exec sleep 3600")).RequestMove(ctx, nil, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("an engine that hangs: %v", err)
	}
}
