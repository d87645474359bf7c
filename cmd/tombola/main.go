// Tombola plays provably fair games on a LAN, with no server.
//
// This package is the command line. It holds no rules: those are in game.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// version is set by the release script. Other builds ask the Go toolchain.
var version string

func main() { os.Exit(executeCommandLine()) }

// A usageError is an error in the command line. It gives exit status 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func wrapUsageError(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

func executeCommandLine() int {
	stopSignals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stopSignals = append(stopSignals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a terminal that closes sends it twice
		stop()                        // any other second signal terminates the process
	})

	isParsed := false
	root := newRootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		isParsed = true
		return applyEnvironment(cmd.Flags())
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil || (ctx.Err() != nil && errors.Is(err, context.Canceled)) {
		return 0
	}
	line := formatErrorLine(err)
	if !isParsed {
		line = strings.NewReplacer("; ;", ";", "?; ", "? ").Replace(strings.TrimRight(line, "; ")) + "; see `" + cmd.CommandPath() + " --help`"
	}
	fmt.Fprintln(os.Stderr, "tombola:", line)
	if !isParsed || errors.As(err, &usageError{}) {
		return 2
	}
	return 1
}

func formatErrorLine(err error) string {
	return identity.Printable(strings.Join(strings.Fields(strings.ReplaceAll(addHint(err).Error(), "\n", "; ")), " "))
}

func newRootCommand() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	root := &cobra.Command{
		Use:   "tombola",
		Short: "Provably fair games on a LAN, with no server",
		Long: `Tombola plays provably fair games on a LAN, with no server.

Type "tombola" alone to play in your browser, or try "tombola demo". In a
terminal, one person types "tombola open friday" and the others "tombola join friday".

Each flag is also an environment variable: --home is TOMBOLA_HOME.`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	configureLobbyCommand(root)
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Play:", []*cobra.Command{newDemoCommand(), newOpenCommand(), newJoinCommand(), newWatchCommand()}},
		{"Check a game:", []*cobra.Command{newAuditCommand(), newCheckerCommand(), newPlayersCommand(), newLogCommand(), newHistoryCommand()}},
		{"Cards and the network:", []*cobra.Command{newCardCommand(), newTablesCommand(), newPeersCommand(), newDoctorCommand()}},
		{"Tools:", []*cobra.Command{newTicketsCommand(), newRNGCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, cmd.Flags().SortFlags = group.title, false
			registerCompletions(cmd)
			root.AddCommand(cmd)
		}
	}
	return root
}

// requireArgs accepts minCount to maxCount arguments. Its errors include description.
func requireArgs(minCount, maxCount int, description string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minCount:
			return fmt.Errorf("%s needs %s", cmd.Name(), description)
		case len(args) > maxCount:
			return fmt.Errorf("%s takes %s, and %q is one too many", cmd.Name(), description, args[maxCount])
		}
		return nil
	}
}

var requireNoArgs = requireArgs(0, 0, "no argument")
