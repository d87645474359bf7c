package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
)

// webFlags set the pages' addresses.
type webFlags struct {
	flags       *pflag.FlagSet
	web, guests addressFlag
	guestURL    string
	relayAddr   string // only watch has this flag
}

func (f *webFlags) register(flags *pflag.FlagSet) {
	f.flags = flags
	flags.Var(&f.web, "web", "serve the page on this address, such as 127.0.0.1:8080; a port alone is on loopback")
	flags.Var(&f.guests, "guests", "with --web: let guests' phones in on this address from the start, such as 0.0.0.0:8081")
	flags.StringVar(&f.guestURL, "guest-url", "", "with --web: the `URL` at which phones reach this node, if not by its own address")
}

func (f *webFlags) validate() error {
	if f.web == "" && (f.guests != "" || f.guestURL != "") {
		return usageErrorf("--guests and --guest-url need --web")
	}
	if f.web == "" && f.relayAddr != "" {
		return usageErrorf("--relay needs --web, such as --web 127.0.0.1:8080 --guests 0.0.0.0:8081")
	}
	return nil
}

// An addressFlag is HOST:PORT. With no host it is on loopback, so that nothing
// is exposed by omission.
type addressFlag string

func (a *addressFlag) String() string { return string(*a) }
func (a *addressFlag) Type() string   { return "address" }

func (a *addressFlag) Set(text string) error {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, portErr := net.LookupPort("tcp", port); err != nil || portErr != nil || port == "" {
		return errors.New("expected HOST:PORT, such as 127.0.0.1:8080")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	*a = addressFlag(net.JoinHostPort(host, port))
	return nil
}

// configureLobbyCommand makes `tombola` alone serve the page. It takes the flags of open,
// which set the page's defaults, and its help shows only the main ones.
func configureLobbyCommand(root *cobra.Command) {
	var table tableFlags
	var seat seatFlags
	table.register(root.Flags(), false)
	seat.register(root.Flags(), table.loadOptions)
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "web" && f.Name != "home" && f.Name != "nick" })
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if seat.web == "" {
			if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
				return cmd.Help()
			}
			seat.web = "127.0.0.1:0"
		}
		if err := seat.validate(""); err != nil {
			return err
		}
		runner := nodeRunner{flags: &seat}
		return runner.run(cmd.Context(), func() (p2p.Secret, error) { return promptSecret(cmd.Context(), !seat.auto) })
	}
}

// listSetFlags returns the flags that the command line or the environment has set.
func (f *webFlags) listSetFlags() map[string]string {
	values := map[string]string{}
	f.flags.Visit(func(flag *pflag.Flag) { values[flag.Name] = flag.Value.String() })
	return values
}

// servePage runs the page, and displays each session that the node opens, until the
// user stops it.
func (runner *nodeRunner) servePage(ctx context.Context, n *node.Node, cfg node.Config, seatOptions node.SeatOptions) (err error) {
	f := runner.flags
	server, err := web.Start(web.Config{
		Node: n, Games: cfg.Games, SeatOptions: seatOptions, Auto: f.auto, HostCheat: f.buildHostCheat(),
		Addr: string(f.web), GuestAddr: string(f.guests), GuestURL: f.guestURL, RelayAddr: f.relayAddr,
		FormDefaults: f.listSetFlags(), LoadTableOptions: f.loadTableOptions,
	})
	if errors.Is(err, web.ErrInvalidRelayAddress) {
		return usageErrorf("--relay: %w", err)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if err := f.printPageURLs(server); err != nil {
		return err
	}
	if runner.openSession != nil {
		err = server.Enter(ctx, func(ctx context.Context, p node.SeatOptions) (*node.Session, error) {
			return runner.openSession(ctx, n, p)
		})
		if err != nil {
			return err
		}
	} else if !f.skipResume {
		printError(server.ResumeLastTable(ctx))
	}
	for s, isFromCommandLine := (*node.Session)(nil), runner.openSession != nil; ; isFromCommandLine = false {
		s, err = server.WaitForNextSession(ctx, s)
		if err != nil {
			return err
		}
		switch err := runner.displaySession(ctx, n, cfg, s); {
		case server.IsReturningToLobby(s):
		case errors.Is(err, game.ErrRemoved) && !f.auto:
			printError(err) // the page offers to apply again
		case err == nil || isFromCommandLine || f.auto:
			return err
		default:
			printError(err) // the page shows it too, and can go to another table
		}
	}
}

func printError(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "tombola:", formatErrorLine(err))
	}
}

// A webEvent gives the pages' addresses.
type webEvent struct {
	URL      string `json:"url"`
	GuestURL string `json:"guest_url"`
}

func (webEvent) EventName() string { return "web" }

func (f *seatFlags) printPageURLs(server *web.Server) error {
	if server.Exposed() {
		fmt.Fprintln(os.Stderr, "tombola: --web listens beyond this machine, unencrypted; whoever has its token controls this seat")
	}
	events := []game.Event{webEvent{server.URL(), server.GuestURL()}}
	if !f.json {
		events = nil
		for _, line := range []string{"Open this page in your browser, and leave this window running:", "", "    " + server.URL(), ""} {
			events = append(events, tui.Notice{Text: line})
		}
		if f.guests != "" {
			events = append(events, tui.Notice{Text: "Guests' phones open " + server.GuestURL()})
		}
	}
	return printEvents(f.newPrinter(false), events)
}
