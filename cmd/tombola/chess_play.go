package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/uci"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node"
)

// An engineFlag is a program and its arguments. It is not passed to a shell.
type engineFlag []string

func (e *engineFlag) String() string { return strings.Join(*e, " ") }
func (e *engineFlag) Type() string   { return "command" }

func (e *engineFlag) Set(command string) error {
	// The whole text is tried first, since a path may contain spaces.
	for _, argv := range [][]string{{command}, strings.Fields(command)} {
		if len(argv) == 0 {
			continue
		}
		if _, err := exec.LookPath(argv[0]); err == nil {
			*e = argv
			return nil
		}
	}
	return errors.New("program not found; give the full path, such as /usr/games/stockfish")
}

// chessPlayFlags select the source of a seat's chess moves.
type chessPlayFlags struct {
	engine    engineFlag
	thinkTime time.Duration
	pgnPath   pathFlag   // only a demo has this flag
	records   []pgn.Game // from pgnPath, by round
}

func (f *chessPlayFlags) register(flags *pflag.FlagSet) {
	flags.Var(&f.engine, "engine", "chess: let this UCI engine play, such as /usr/games/stockfish")
	flags.DurationVar(&f.thinkTime, "think", 100*time.Millisecond, "chess: the engine's time for each move")
}

func (f *chessPlayFlags) registerPGN(flags *pflag.FlagSet) {
	flags.Var(&f.pgnPath, "pgn", "chess: play each game in this file")
}

// loadRecords reads the --pgn file, if there is one, and gives charter a round
// for each of its games.
func (f *chessPlayFlags) loadRecords(charter *game.Charter, isRoundCountSet bool) error {
	switch {
	case f.pgnPath == "":
		return nil
	case charter.Game != chess.Name:
		return usageErrorf("--pgn needs --game chess")
	case isRoundCountSet || f.engine != nil:
		return usageErrorf("--pgn gives the games and their moves; leave --rounds and --engine out")
	}
	file, err := os.Open(string(f.pgnPath))
	if err != nil {
		return fmt.Errorf("--pgn: %w", err)
	}
	defer file.Close()
	f.records, err = pgn.Read(file)
	if err != nil {
		return fmt.Errorf("--pgn %s: %w", f.pgnPath, err)
	}
	if len(f.records) == 0 || len(f.records) > wire.MaxRounds {
		return fmt.Errorf("--pgn %s has %d games, and a table plays 1 to %d", f.pgnPath, len(f.records), wire.MaxRounds)
	}
	charter.RoundCount = len(f.records)
	return nil
}

func (f *chessPlayFlags) runAutoPlayer(ctx context.Context, session *node.Session, isAuto bool) error {
	switch {
	case f.records != nil:
		return f.playRecordedMoves(ctx, session)
	case f.engine != nil:
		return f.playEngineMoves(ctx, session)
	case isAuto:
		return submitSetting(ctx, session, chess.AutoPlay{})
	}
	return nil
}

func (f *chessPlayFlags) playRecordedMoves(ctx context.Context, session *node.Session) error {
	for snapshot := range session.WatchState[chess.State](ctx) {
		if command, ok := chess.ChooseRecordedMove(snapshot.State, f.records[snapshot.Round-1]); ok {
			if err := submitUnlessStale(ctx, session, command); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *chessPlayFlags) playEngineMoves(ctx context.Context, session *node.Session) error {
	engine, err := uci.Start(ctx, f.engine)
	if err != nil {
		return err
	}
	defer engine.Close()
	engineRound := 0
	for snapshot := range session.WatchState[chess.State](ctx) {
		state := snapshot.State
		if !state.CanMove {
			continue
		}
		if engineRound != state.Round {
			engineRound = state.Round
			if err := engine.NewGame(ctx); err != nil {
				return err
			}
		}
		command := state.NewCommand(chess.Claim, "") // an engine assumes that a claimable draw is claimed
		if state.ClaimableDraw == "" {
			move, err := engine.RequestMove(ctx, state.Position.UCIHistory(), min(f.thinkTime, state.MoveTimeout/2))
			if err != nil {
				return err
			}
			command = state.NewCommand(chess.Move, move)
		}
		if err := submitUnlessStale(ctx, session, command); err != nil {
			return fmt.Errorf("the engine's move was not signed: %w; run the same command again to go on with the game", err)
		}
	}
	return nil
}

// submitUnlessStale submits command, and ignores a rejection that is due to a
// change since the snapshot. That change yields another snapshot.
func submitUnlessStale(ctx context.Context, session *node.Session, command chess.Command) error {
	err := session.SubmitCommand(ctx, command)
	if errors.Is(err, chess.ErrStalePosition) || errors.Is(err, chess.ErrNotYourTurn) || errors.Is(err, game.ErrNeedsSync) {
		return nil
	}
	return err
}
