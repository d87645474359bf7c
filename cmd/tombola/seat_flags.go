package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// cheatFlags are --cheat and --cheat-chance.
type cheatFlags struct {
	kind        string
	probability float64
}

func (f *cheatFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.kind, "cheat", "", "misbehave in one `way`, to see it caught: "+cheat.Usage())
	flags.Float64Var(&f.probability, "cheat-chance", 1, "the `chance` of cheating in each round, from 0 to 1")
}

// buildMiddleware returns the middleware that makes a seat cheat, or nil.
// gameName is empty if the game is not known yet.
func (f *cheatFlags) buildMiddleware(gameName string) (func(game.Secret) game.OutboxMiddleware, error) {
	if !(f.probability >= 0 && f.probability <= 1) {
		return nil, usageErrorf("--cheat-chance must be from 0 to 1, not %v", f.probability)
	}
	if f.kind == "" {
		return nil, nil
	}
	wrap := func(seed game.Secret) game.OutboxMiddleware {
		return cheat.Wrap(cheat.Kind(f.kind), f.probability, seed)
	}
	return wrap, wrapUsageError(cheat.CheckKind(cheat.Kind(f.kind), gameName))
}

// buildHostCheat returns what makes a seat's page cheat its guests, or nil.
func (f *cheatFlags) buildHostCheat() web.HostCheat {
	if !cheat.TargetsGuests(cheat.Kind(f.kind)) {
		return nil
	}
	return func(tableID game.Hash) bingohost.Middleware {
		return cheat.NewHost(cheat.Kind(f.kind), f.probability, game.Secret(tableID))
	}
}

// seatFlags are the flags of open, join and watch.
type seatFlags struct {
	netFlags
	cardFlags
	cheatFlags
	displayFlags
	webFlags
	autoPlay                              autoPlayFlags
	loadBaseOptions                       func() (catalog.TableOptions, error)
	hasConsent, auto, skipResume, witness bool
	metricsAddr                           string
}

// register defines the flags. loadBaseOptions returns the command's table options.
func (f *seatFlags) register(flags *pflag.FlagSet, loadBaseOptions func() (catalog.TableOptions, error)) {
	f.loadBaseOptions = loadBaseOptions
	f.cardFlags.register(flags)
	f.autoPlay.register(flags)
	flags.BoolVar(&f.hasConsent, "yes", false, "send a smart card's certificate without asking")
	flags.BoolVar(&f.auto, "auto", false, "ask nothing, play by itself, and exit when the table is over")
	flags.BoolVar(&f.skipResume, "new", false, "do not return to a table that was left unfinished")
	f.webFlags.register(flags)
	f.displayFlags.register(flags)
	f.netFlags.register(flags)
	flags.StringVar(&f.metricsAddr, "metrics", "", "serve Prometheus /metrics and /healthz on this `address`, such as 127.0.0.1:9100")
	f.cheatFlags.register(flags)
}

// loadTableOptions returns the options for a new table, to which the page applies
// its form. It reads the flags' files each time, so that an edited list applies to
// the next table.
func (f *seatFlags) loadTableOptions() (catalog.TableOptions, error) {
	options, err := f.loadBaseOptions()
	options.HasPage, options.IsAuto = f.web != "", f.auto
	return options, err
}

// validate rejects invalid values before the node starts. gameName is empty if
// the game is not known yet.
func (f *seatFlags) validate(gameName string) error {
	if _, err := f.buildMiddleware(gameName); err != nil {
		return err
	}
	if f.buildHostCheat() != nil && f.web == "" {
		return usageErrorf("--cheat %s cheats guests' phones, so it needs --web", f.kind)
	}
	if _, err := f.parseNick(); err != nil {
		return err
	}
	if err := f.webFlags.validate(); err != nil {
		return err
	}
	return f.displayFlags.validate()
}

// mayPromptForCard reports whether a new seat may ask for consent or a PIN at the terminal.
func (f *seatFlags) mayPromptForCard() bool { return f.uri != "" && !f.auto && isTerminal(os.Stdin) }

// buildSeatOptions returns the identity and behaviour of the seat.
func (f *seatFlags) buildSeatOptions(ctx context.Context, home store.Home) (node.SeatOptions, error) {
	options := node.SeatOptions{SkipResume: f.skipResume, Witness: f.witness}
	software, nick, err := f.loadSoftwareCard(home)
	if err != nil {
		return options, err
	}
	options.Nick, options.OpenCard = nick, func() (identity.Signer, error) { return software, nil }
	if f.uri != "" && f.nick == "" {
		options.Nick = cmp.Or(findTokenNick(f.uri), nick)
	}
	if f.uri != "" {
		prompter := terminalPrompter{ctx: ctx, isEnabled: !f.auto, hasConsent: f.hasConsent}
		options.OpenCard, options.AskConsent = func() (identity.Signer, error) { return openToken(f.uri, prompter) }, prompter.askConsent
	}
	if f.auto {
		options.InitialCommands = func(*game.Charter, game.Hash) ([]game.Command, error) {
			return []game.Command{game.FollowAlways{}}, nil
		}
	}
	options.Cheat, err = f.buildMiddleware("")
	return options, err
}
