package main

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

const demoPace = 100 * time.Millisecond

// tableFlags are the flags for [catalog.TableOptions], on open, demo and the lobby.
type tableFlags struct {
	flags                 *pflag.FlagSet
	options               catalog.TableOptions
	isSetByFlag           map[string]*bool // the IsSet field of each flag's option
	markSetOnce           sync.Once
	callers, admit, roots pathFlag
}

func (f *tableFlags) register(flags *pflag.FlagSet, isDemo bool) {
	f.flags, f.options, f.isSetByFlag = flags, catalog.DefaultTableOptions(), map[string]*bool{}
	o := &f.options
	if isDemo {
		o.IsDemo, o.Pace.Value = true, demoPace
	}
	f.bindOption(flags.StringVar, &o.Game, "game", "the `game`: "+strings.Join(catalog.Names(), ", "))
	f.bindOption(flags.IntVar, &o.PlayerCount, "players", "seats beside the opener's")
	f.bindOption(flags.IntVar, &o.RoundCount, "rounds", "how many rounds to play")

	f.bindOption(flags.StringVar, &o.TicketStyle, "rules", "bingo: the `rules`, classic, 75 or 90")
	f.bindOption(flags.IntVar, &o.DeckSize, "deck", "bingo: the numbers in a classic deck, 8 to 1000; a ticket has a quarter of them")
	f.bindOption(flags.DurationVar, &o.Pace, "pace", "bingo: the time between balls; 0 for no delay")
	f.bindOption(flags.BoolVar, &o.OpenerPlays, "play", "bingo: the opener holds a ticket too")
	f.bindOption(flags.IntVar, &o.TicketLimit, "tickets", "bingo: the most tickets that a seat may hold, its guests' among them (default: 1, or with --web as many as fit)")
	f.bindOption(flags.StringVar, &o.CutMethod, "cut", "bingo: the `method` by which the room cuts the deck: phones, dice or none (default: phones wherever there can be guests)")

	f.bindOption(flags.DurationVar, &o.MoveTimeout, "move-time", "chess: the time for each move, which witnesses enforce; --deadline sets it too")

	f.bindChipsOption(&o.Chips, dice.MaxChips, "chips", "dice: the chips that each player starts with")
	f.bindChipsOption(&o.Bankroll, dice.MaxChips, "bankroll", "dice: the house's chips, in equal shares behind the players (default: 1000 times --max-stake for each)")
	f.bindChipsOption(&o.MinStake, wager.MaxStake, "min-stake", "dice: the least stake")
	f.bindChipsOption(&o.MaxStake, wager.MaxStake, "max-stake", "dice: the largest stake")

	f.bindOption(flags.IntVar, &o.WitnessCount, "witnesses", "dice, chess: further seats, which cards on --callers take with join --witness")
	f.bindOption(flags.DurationVar, &o.MessageTimeout, "deadline", "how long a seat may take over a message that is due")
	f.bindOption(flags.DurationVar, &o.CallerTimeout, "longest-pause", "how long the seats wait for a caller before they go on or give up")
	flags.Var(&f.callers, "callers", "the cards that may call, in order (default: the opener's)")
	flags.Var(&f.admit, "admit", "the only cards that may sit, beside the opener's")
	flags.Var(&f.roots, "roots", "the certificate authorities whose cards may sit, and their CRLs")
}

// bindOption defines the flag name for option, whose value is the default.
func (f *tableFlags) bindOption[T catalog.OptionValue](define func(*T, string, T, string), option *catalog.Option[T], name, usage string) {
	define(&option.Value, name, option.Value, usage)
	f.isSetByFlag[name] = &option.IsSet
}

// bindChipsOption is bindOption for a number from 1 to limit.
func (f *tableFlags) bindChipsOption(option *catalog.Option[uint64], limit wager.Chips, name, usage string) {
	f.flags.Var(uintRangeFlag{&option.Value, 1, uint64(limit)}, name, usage)
	f.isSetByFlag[name] = &option.IsSet
}

// loadOptions returns the options that the parsed flags set, with the contents
// of the files that they name. It is safe for concurrent use.
func (f *tableFlags) loadOptions() (options catalog.TableOptions, err error) {
	f.markSetOnce.Do(func() {
		for name, isSet := range f.isSetByFlag {
			*isSet = f.flags.Changed(name)
		}
	})
	options = f.options
	options.Callers, err = parseFlagFile("callers", f.callers, identity.ParseList)
	if err != nil {
		return options, err
	}
	options.Admit, err = parseFlagFile("admit", f.admit, identity.ParseList)
	if err != nil {
		return options, err
	}
	options.Trust, err = parseFlagFile("roots", f.roots, identity.ParseTrust)
	return options, err
}

// buildCharter is [catalog.TableOptions.BuildCharter] with usage errors that name flags.
func buildCharter(options catalog.TableOptions, tableName string) (game.Charter, error) {
	charter, err := options.BuildCharter(tableName)
	if _, ok := errors.AsType[*catalog.OptionError](err); ok {
		err = fmt.Errorf("--%w", err)
	}
	return charter, wrapUsageError(err)
}
