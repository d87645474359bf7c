package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/multiformats/go-multiaddr"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

// A demo is a whole table in one process, on real nodes that listen on loopback.
type demo struct {
	table    tableFlags
	autoPlay autoPlayFlags
	cheatFlags
	displayFlags
	logFlag
	cheater string
	private bool

	charter      game.Charter
	participants []node.SeatOptions
	nodes        []*node.Node
	sessions     []*node.Session
}

func newDemoCommand() *cobra.Command {
	var d demo
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a whole table on this machine",
		Long: `Play a whole table on this machine, with real nodes on loopback and throw-away
cards, and audit it. alice opens and calls, and bob is next on the whitelist.`,
		Example: "  tombola demo\n  tombola demo --cheat shuffle\n  tombola demo --cheat equivocate --cheater alice\n  tombola demo --cut dice\n  tombola demo --game chess --cheat illegal",
		Args:    requireNoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	d.table.register(flags, true)
	d.autoPlay.chess.registerPGN(flags)
	d.autoPlay.register(flags)
	flags.BoolVar(&d.private, "private", false, "play on a private network")
	d.cheatFlags.register(flags)
	flags.StringVar(&d.cheater, "cheater", "", "the `nick` of the seat that cheats (default: the last that can)")
	d.displayFlags.register(flags)
	flags.Bool("auto", true, "a demo always plays by itself")
	flags.Lookup("auto").Hidden = true
	for _, name := range demoUnsupportedFlags {
		flags.Lookup(name).Hidden = true
	}
	d.logFlag.register(flags)
	return cmd
}

// demoUnsupportedFlags are the table flags that name cards, which a demo generates itself.
var demoUnsupportedFlags = []string{"callers", "admit", "roots"}

func formatDemoNick(seat int) string {
	if names := []string{"alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi", "ivan", "judy"}; seat < len(names) {
		return names[seat]
	}
	return fmt.Sprint("player", seat+1)
}

func (d *demo) run(ctx context.Context) (err error) {
	displayedSeat, err := d.buildParticipants()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tombola-demo-")
	if err != nil {
		return err
	}
	defer func() {
		var closing errgroup.Group
		for _, n := range d.nodes {
			closing.Go(n.Close)
		}
		err = errors.Join(err, closing.Wait(), os.RemoveAll(dir))
	}()
	if err := d.seatParticipants(ctx, dir); err != nil {
		return err
	}
	for _, s := range d.sessions {
		defer d.autoPlay.startAutoPlayer(ctx, s, true)()
	}
	s, printer := d.sessions[displayedSeat], d.newPrinter(false)
	if d.json {
		err = printer.Print(time.Now(), tui.ListeningEvent{Addrs: d.nodes[displayedSeat].Addrs()})
	}
	if err := errors.Join(err, printer.Print(time.Now(), newTableEvent(s))); err != nil {
		return err
	}
	options := displayOptions{input: tui.NoInput}
	if state, isBingo := s.Snapshot().State.(*bingo.State); isBingo && state.Settings.CutMethod == dealing.CutByDice {
		options = displayOptions{input: tui.CutInput, otherSessions: slices.Delete(slices.Clone(d.sessions), displayedSeat, displayedSeat+1)}
		if err := printer.Print(time.Now(), tui.Notice{Text: "In this demo, you roll the dice for the caller."}); err != nil {
			return err
		}
	}
	if err := d.streamEvents(ctx, s, options); err != nil || ctx.Err() != nil || !s.Snapshot().IsDone {
		return err // nil after Ctrl-C
	}
	return auditSession(s, printer)
}

// auditSession exports and audits a session's transcript, prints the result, and
// returns an error unless it is complete.
func auditSession(session *node.Session, printer tui.Printer) error {
	transcript, exporter, err := session.Transcript()
	if err != nil {
		return err
	}
	audit, err := auditTranscript(transcript, exporter)
	if err != nil {
		return err
	}
	return cmp.Or(printer.Print(time.Now(), audit.Result), checkAuditComplete(audit))
}

// buildDemoCharter returns the charter for the flags, without its callers.
func (d *demo) buildDemoCharter() (game.Charter, error) {
	if index := slices.IndexFunc(demoUnsupportedFlags, d.table.flags.Changed); index >= 0 {
		return game.Charter{}, usageErrorf("a demo makes its own cards, which no --%s file can list; try that with `tombola open`", demoUnsupportedFlags[index])
	}
	options, err := d.table.loadOptions()
	if err != nil {
		return game.Charter{}, err
	}
	if d.kind != "" && !options.MessageTimeout.IsSet {
		// The seats wait this long for a silent cheat, and no honest seat is slow here.
		options.MessageTimeout.Value = 2*time.Second + time.Duration(max(0, options.PlayerCount.Value))*200*time.Millisecond
	}
	charter, err := buildCharter(options, "demo")
	if err != nil {
		return charter, err
	}
	err = d.autoPlay.chess.loadRecords(&charter, options.RoundCount.IsSet)
	return charter, err
}

// buildParticipants sets d.charter and d.participants, and returns an honest
// seat to display.
func (d *demo) buildParticipants() (displayedSeat int, err error) {
	d.charter, err = d.buildDemoCharter()
	if err != nil {
		return 0, err
	}
	middleware, err := d.buildMiddleware(d.charter.Game)
	if err := errors.Join(err, d.validate()); err != nil {
		return 0, err
	}
	cheater := -1
	for seat := range d.charter.SeatCount {
		c, err := identity.NewSoftware(formatDemoNick(seat))
		if err != nil {
			return 0, err
		}
		witness := seat >= d.charter.SeatCount-d.charter.WitnessCount
		d.participants = append(d.participants, node.SeatOptions{Nick: formatDemoNick(seat), Witness: witness, OpenCard: func() (identity.Signer, error) { return c, nil }})
		if seat < 2 || witness {
			d.charter.Callers = append(d.charter.Callers, c.Certificate().Fingerprint())
		}
		isDefaultCheater := !witness && (seat == 0 || !cheat.RequiresCaller(cheat.Kind(d.kind)))
		if (d.cheater == "" && isDefaultCheater) || wire.SameName(d.cheater, formatDemoNick(seat)) {
			cheater = seat
		}
	}
	switch {
	case cheater < 0:
		return 0, usageErrorf("--cheater %q has no seat; the seats are alice to %s", d.cheater, formatDemoNick(d.charter.SeatCount-1))
	case cheat.TargetsGuests(cheat.Kind(d.kind)):
		return 0, usageErrorf("--cheat %s cheats guests' phones, and a demo has none; use it with: tombola open --web", d.kind)
	case middleware != nil && d.charter.SeatCount == 1:
		return 0, usageErrorf("--cheat needs an honest seat to catch it; add --players")
	}
	d.participants[cheater].Cheat = middleware
	if middleware != nil && cheater == 0 {
		return 1, nil
	}
	return 0, nil
}

// seatParticipants starts a node for each participant, with its home in dir, and
// seats them all.
func (d *demo) seatParticipants(ctx context.Context, dir string) error {
	cfg := node.Config{Games: catalog.Games(), Wait: time.Minute}
	cfg.Net = p2p.Config{Listen: []multiaddr.Multiaddr{multiaddr.StringCast("/ip4/127.0.0.1/tcp/0")}, Log: d.newLogger()}
	if d.private {
		cfg.Net.Secret = p2p.NewSecret()
	}
	for _, p := range d.participants {
		cfg.Home = store.NewHome(filepath.Join(dir, p.Nick))
		n, err := node.Start(ctx, cfg)
		if err != nil {
			return err
		}
		d.nodes = append(d.nodes, n)
		cfg.Net.Peers = []multiaddr.Multiaddr{multiaddr.StringCast(d.nodes[0].Addrs()[0])}
	}
	opener, err := d.nodes[0].Open(ctx, d.charter, d.participants[0])
	if err != nil {
		return err
	}
	d.sessions = []*node.Session{opener}
	for seat := 1; seat < len(d.nodes); seat++ {
		s, err := d.nodes[seat].Join(ctx, node.Query{Name: d.charter.Name, Code: opener.ID().String()}, d.participants[seat])
		if err != nil {
			return err
		}
		// One at a time, so that the seats are in alphabetical order.
		if err := waitUntilSeated(ctx, s); err != nil {
			return err
		}
		d.sessions = append(d.sessions, s)
	}
	return nil
}

// waitUntilSeated returns nil once session has a seat, or else the error that ends the wait.
func waitUntilSeated(ctx context.Context, session *node.Session) error {
	for snapshot := range session.WatchState[game.State](ctx) {
		if snapshot.IsSeated {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), session.Stats().Err)
}
