package main

import (
	"context"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

func newOpenCommand() *cobra.Command {
	var table tableFlags
	var seat seatFlags
	cmd := &cobra.Command{
		Use:   "open NAME",
		Short: "Open a table and take a seat",
		Long: `Open a table, take its first seat, and print the command that the others type.
The game begins when every seat is taken. After a crash, the same command
returns to the table.`,
		Example: "  tombola open friday --players 7 --rounds 3",
		Args:    requireArgs(1, 1, "a name for the table"),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := seat.loadTableOptions()
			if err != nil {
				return err
			}
			charter, err := buildCharter(options, args[0])
			if err == nil {
				err = seat.validate(charter.Game)
			}
			if err != nil {
				return err
			}
			runner := nodeRunner{flags: &seat, isOpener: true}
			runner.openSession = func(ctx context.Context, n *node.Node, p node.SeatOptions) (*node.Session, error) {
				return n.Open(ctx, charter, p)
			}
			return runner.run(cmd.Context(), func() (secret p2p.Secret, err error) {
				runner.secret, err = seat.findOrCreateSecret(charter)
				return runner.secret, err
			})
		},
	}
	table.register(cmd.Flags(), false)
	seat.register(cmd.Flags(), table.loadOptions)
	return cmd
}

// findOrCreateSecret returns the secret of the unfinished private table that has this
// charter, or else a new one.
func (f *seatFlags) findOrCreateSecret(charter game.Charter) (p2p.Secret, error) {
	home, err := f.resolveHome()
	if err != nil {
		return "", err
	}
	e, found, err := node.FindUnfinishedTable(home, charter, func(e store.Entry) bool { return e.NetworkSecret != "" })
	if found && !f.skipResume {
		return p2p.Secret(e.NetworkSecret), nil
	}
	return p2p.NewSecret(), err
}

// formatJoinCommand returns the command line with which others join the node's table.
func formatJoinCommand(n *node.Node, cfg node.Config, name string) string {
	words := []string{"tombola", "join", quoteShellWord(name)}
	if strings.HasPrefix(name, "-") {
		words[2] = quoteShellWord(" " + name) // otherwise it parses as a flag; a name is trimmed
	}
	if cfg.Net.Secret != "" {
		words = append(words, "--private")
	}
	if !cfg.Net.MDNS || discovery.IsLoopbackOnly(cfg.Net.Listen) {
		words = append(words, "--peer", quoteShellWord(n.Addrs()[0]))
	}
	return strings.Join(words, " ")
}

var unquotedWordPattern = regexp.MustCompile(`^[\pL\pN_./:-]+$`)

// quoteShellWord quotes text for a POSIX shell.
func quoteShellWord(text string) string {
	if unquotedWordPattern.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
