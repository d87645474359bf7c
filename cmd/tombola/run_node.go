package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/metrics"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

// A nodeRunner starts a node, opens its session and displays that until it ends.
type nodeRunner struct {
	flags              *seatFlags
	openSession        func(context.Context, *node.Node, node.SeatOptions) (*node.Session, error) // nil for the lobby
	isOpener           bool
	followsReplacement bool       // see playTable
	secret             p2p.Secret // to print, if this node generated it

	headlessBingo headlessBingoSeat
}

func (runner *nodeRunner) run(ctx context.Context, getSecret func() (p2p.Secret, error)) (err error) {
	f := runner.flags
	cfg, err := f.buildNodeConfig(getSecret)
	if err != nil {
		return err
	}
	n, err := node.Start(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	seatOptions, err := f.buildSeatOptions(ctx, cfg.Home)
	if err != nil {
		return err
	}
	if f.metricsAddr != "" {
		server, err := metrics.Serve(f.metricsAddr, n)
		if err != nil {
			return fmt.Errorf("--metrics %w", err)
		}
		defer server.Close()
	}
	if err := f.newPrinter(false).Print(time.Now(), tui.ListeningEvent{Addrs: n.Addrs()}); err != nil {
		return err
	}
	if f.web != "" {
		return runner.servePage(ctx, n, cfg, seatOptions)
	}
	if !runner.isOpener && !f.json {
		fmt.Printf("Looking for the table, for up to %v.\n", cfg.Wait)
	}
	runner.headlessBingo.addInitialCommands(&seatOptions, cfg.Home, f.auto)
	return runner.playTable(ctx, n, cfg, seatOptions)
}

// playTable opens the session and displays it. If its opener replaces the table,
// it goes on to the new one, unless the user must choose that.
func (runner *nodeRunner) playTable(ctx context.Context, n *node.Node, cfg node.Config, seatOptions node.SeatOptions) error {
	for {
		s, err := runner.openSession(ctx, n, seatOptions)
		if err != nil {
			return err
		}
		err = runner.displaySession(ctx, n, cfg, s)
		replaced, isReplaced := errors.AsType[*node.ReplacedError](err)
		if !isReplaced || !runner.followsReplacement {
			return err
		}
		notice := tui.Notice{Text: fmt.Sprintf("The opener has replaced this table. Going to %s#%s.", replaced.Name, replaced.NewID.Code())}
		if err := errors.Join(s.Close(), runner.flags.newPrinter(false).Print(time.Now(), notice)); err != nil {
			return err
		}
	}
}

// displaySession displays a session until the table is over or the user leaves.
func (runner *nodeRunner) displaySession(ctx context.Context, n *node.Node, cfg node.Config, s *node.Session) error {
	f := runner.flags
	if _, err := f.buildMiddleware(s.Charter().Game); err != nil {
		return err
	}
	event := newTableEvent(s)
	if runner.isOpener && s.Charter().SeatCount > 1 {
		event.JoinCommand = formatJoinCommand(n, cfg, event.Name)
	}
	for _, id := range s.ReplacedIDs() {
		event.ReplacedCodes = append(event.ReplacedCodes, id.Code())
	}
	event.Secret = string(runner.secret)
	runner.isOpener = false // the page may join other tables later
	if err := f.newPrinter(false).Print(time.Now(), event); err != nil {
		return err
	}
	if err := printEvents(f.newPrinter(false), runner.headlessBingo.listNotices(s)); err != nil {
		return err
	}
	defer f.autoPlay.startAutoPlayer(ctx, s, f.auto)()
	options := displayOptions{input: tui.TableGameInput, hasPage: f.web != "", mayPromptLater: f.web != "" && f.mayPromptForCard()}
	if f.auto {
		options.input = tui.TableInput
	}
	options.hasGuestsOrPaper = func() bool { return hasGuestsOrPaper(cfg.Home, s) }
	return f.streamEvents(ctx, s, options)
}

// hasGuestsOrPaper reports whether home stores guests or sold paper tickets for session's
// seat. A registry that cannot be read may hold some, so it counts.
func hasGuestsOrPaper(home store.Home, session *node.Session) bool {
	if session.Charter().Game != bingo.Name || session.Nick() == "" {
		return false
	}
	controller, err := bingohost.Open(home, session.ID(), session.Charter(), bingo.NoHost)
	if err != nil {
		return true
	}
	registry := controller.Registry()
	return len(registry.Guests) > 0 || len(registry.Sold) > 0
}

func newTableEvent(session *node.Session) tui.TableEvent {
	table := session.Snapshot()
	c := table.Charter
	return tui.TableEvent{
		Name: c.Name, Code: table.ID.Code(), ID: table.ID, Game: c.Game, Protocol: c.Protocol,
		SeatCount: c.SeatCount, RoundCount: c.RoundCount, TrustModel: table.TrustModel, Resumed: session.Resumed(),
	}
}
