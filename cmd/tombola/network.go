package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/discovery/graph"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// withObserver calls use with a node that takes no seat and changes nothing.
func (f *netFlags) withObserver(ctx context.Context, use func(*node.Node) error) error {
	cfg, err := f.buildObserverConfig(ctx)
	if err != nil {
		return err
	}
	n, err := node.Start(ctx, cfg)
	if err != nil {
		return err
	}
	return errors.Join(use(n), n.Close())
}

// A listedEvent describes a reachable table.
type listedEvent struct {
	Name          string    `json:"name"`
	Code          string    `json:"code"`
	ID            game.Hash `json:"id"`
	Game          string    `json:"game"`
	FreeSeatCount int       `json:"free"`
	Opener        string    `json:"opener"`
	IsOver        bool      `json:"over"`
}

func (listedEvent) EventName() string { return "listed" }

func newTablesCommand() *cobra.Command {
	var network netFlags
	var output jsonFlag
	cmd := &cobra.Command{
		Use: "tables", Short: "List the reachable tables", Args: requireNoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return network.withObserver(cmd.Context(), func(n *node.Node) error {
				if err := n.WaitForDiscovery(cmd.Context()); err != nil {
					return err
				}
				var tables []listedEvent
				for _, l := range n.ListTables() {
					id := game.Hash(l.ID)
					tables = append(tables, listedEvent{l.Name, id.Code(), id, l.Game, l.FreeSeatCount, l.Opener, l.IsOver})
				}
				if output.json {
					return printEvents(output.newPrinter(false), tables)
				}
				return printTables(tables)
			})
		},
	}
	output.register(cmd.Flags())
	network.register(cmd.Flags())
	return cmd
}

func printTables(tables []listedEvent) error {
	if len(tables) == 0 {
		_, err := fmt.Println("No table is reachable. If there should be, try `tombola doctor`.")
		return err
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "NAME\tCODE\tGAME\tFREE SEATS\tOPENER")
	for _, t := range tables {
		free := fmt.Sprint(t.FreeSeatCount)
		if t.IsOver {
			free = "over"
		}
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\t%s\n", t.Name, t.Code, t.Game, free, t.Opener)
	}
	return columns.Flush()
}

func newPeersCommand() *cobra.Command {
	var network netFlags
	format := graph.Text
	cmd := &cobra.Command{
		Use:     "peers [NAME]",
		Short:   "Draw the peer graph of a table, or of the whole network",
		Example: "  tombola peers friday --format svg > peers.svg",
		Args:    requireArgs(0, 1, "a table's name at most"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var q node.Query
			if len(args) == 1 {
				var err error
				q, err = node.ParseQuery(args[0])
				if err != nil {
					return wrapUsageError(err)
				}
			}
			return network.withObserver(cmd.Context(), func(n *node.Node) (err error) {
				var table discovery.Listing
				if q.Name != "" {
					table, err = n.Find(cmd.Context(), q)
				}
				if err == nil {
					err = n.WaitForDiscovery(cmd.Context())
				}
				if err != nil {
					return err
				}
				return n.Discovery.Graph(table.ID).Write(os.Stdout, format)
			})
		},
	}
	cmd.Flags().Var(&format, "format", "text, json, dot or svg")
	network.register(cmd.Flags())
	return cmd
}
