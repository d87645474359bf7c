package main

import (
	"context"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/node"
)

const defaultAutoBetCount = 10

// peersGoneTimeoutCount is for how many message timeouts a bingo seat with --auto
// waits for nodes that are gone.
const peersGoneTimeoutCount = 6

// autoPlayFlags make a seat play with no user, in the games that have choices.
type autoPlayFlags struct {
	flags    *pflag.FlagSet
	chess    chessPlayFlags
	betCount uint64
}

func (f *autoPlayFlags) register(flags *pflag.FlagSet) {
	f.flags, f.betCount = flags, defaultAutoBetCount
	f.chess.register(flags)
	flags.Var(uintRangeFlag{&f.betCount, 0, dice.MaxBets}, "bets", "dice: how many bets a player makes by itself before it leaves")
}

// startAutoPlayer runs runAutoPlayer in the background until stop is called. If
// that fails, it stops the session with the error.
func (f *autoPlayFlags) startAutoPlayer(ctx context.Context, session *node.Session, isAuto bool) (stop func()) {
	if session.Nick() == "" { // a watcher
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := f.runAutoPlayer(ctx, session, isAuto); err != nil && ctx.Err() == nil {
			session.Stop(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// runAutoPlayer submits the commands that the flags, or isAuto, leave to the program.
func (f *autoPlayFlags) runAutoPlayer(ctx context.Context, session *node.Session, isAuto bool) error {
	switch gameName := session.Charter().Game; {
	case gameName == chess.Name:
		return f.chess.runAutoPlayer(ctx, session, isAuto)
	case gameName == bingo.Name && isAuto:
		return stopWaitingIfPeersAreGone(ctx, session)
	case gameName == dice.Name && (isAuto || f.flags.Changed("bets")):
		return submitSetting(ctx, session, dice.AutoPlay{BetCount: int(f.betCount)})
	}
	return nil
}

// stopWaitingIfPeersAreGone ends a bingo seat's wait once the other nodes are gone.
func stopWaitingIfPeersAreGone(ctx context.Context, session *node.Session) error {
	for {
		if err := session.WaitUntilPeersAreGone(ctx, peersGoneTimeoutCount*session.Charter().MessageTimeout); err != nil {
			return err
		}
		// One of two seats can have missed nothing, and an owner can force a successor for the remaining rounds.
		table := session.Snapshot()
		if table.HasRoster && len(table.Players) > 2 && (!table.IsOwner || table.Round == table.Charter.RoundCount) {
			return session.SubmitCommand(ctx, game.StopWaiting{})
		}
	}
}

// submitSetting submits setting, unless the seat's role has no use for it.
func submitSetting(ctx context.Context, session *node.Session, setting game.Setting) error {
	if err := session.SubmitCommand(ctx, setting); !hasErrorType[*game.UnknownCommandError](err) {
		return err
	}
	return nil
}
