package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/jsonout"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// A tableReader reads a table from an archive or a session.
type tableReader struct {
	getSnapshot  func() game.Snapshot[game.State]
	querySummary func(game.Query[game.SeriesSummary]) (game.SeriesSummary, error)
	queryEvents  func(game.Query[[]game.Event]) ([]game.Event, error)
}

func newArchiveReader(archive *game.Archive) tableReader {
	return tableReader{archive.Snapshot, archive.RunQuery[game.SeriesSummary], archive.RunQuery[[]game.Event]}
}

func newPlayersCommand() *cobra.Command {
	return newInspectCommand("players", "List the players of a transcript or a table", writePlayers)
}

func newLogCommand() *cobra.Command {
	return newInspectCommand("log", "Print every action of a transcript or a table", writeLog)
}

func newInspectPrinter(out io.Writer, isJSON bool) tui.Printer {
	if isJSON {
		return jsonout.Printer{Out: out}
	}
	return tui.PlainPrinter{Out: out, Renderers: tui.NewRenderers(true)}
}

// writePlayers lists everyone who has had a seat, and then the changes of seats.
func writePlayers(out io.Writer, reader tableReader, isJSON bool) error {
	summary, err := reader.querySummary(game.QuerySeriesSummary)
	if err != nil {
		return err
	}
	printer := newInspectPrinter(out, isJSON)
	if isJSON {
		err = printEvents(printer, summary.Players)
	} else {
		err = writePlayerColumns(out, reader.getSnapshot().TableState, summary)
	}
	if err != nil {
		return err
	}
	return printEvents(printer, summary.Timeline)
}

// writePlayerColumns writes a row for each player. The ROUNDS column is only for a
// table whose seats have changed.
func writePlayerColumns(out io.Writer, table game.TableState, summary game.SeriesSummary) error {
	fmt.Fprintf(out, "Table %s#%s. %s\n", table.Charter.Name, table.ID.Code(), summary.TrustModel)
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	writeRow := func(cells ...string) {
		if len(summary.Timeline) == 0 {
			cells = cells[:len(cells)-1]
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	writeRow("SEAT", "NICK", "ROLE", "STANDING", "CARD HOLDER", "FINGERPRINT", "ROUNDS")
	for _, p := range summary.Players {
		seat, role := "-", string(p.Role)
		if p.Seat > 0 {
			seat = strconv.Itoa(p.Seat)
		}
		if p.MayCall && p.Role == game.RolePlayer {
			role += ", may call"
		}
		writeRow(seat, p.Nick, role, p.Status, p.Holder, p.Fingerprint.String(), formatRoundRanges(p.Rounds))
	}
	if err := columns.Flush(); err != nil || table.FreeSeatCount == 0 {
		return err
	}
	_, err := fmt.Fprintln(out, tui.FormatCount(table.FreeSeatCount, "free seat"))
	return err
}

// formatRoundRanges returns ranges as "1-3, 5".
func formatRoundRanges(ranges []game.RoundRange) string {
	var texts []string
	for _, r := range ranges {
		text := strconv.Itoa(r.First)
		if r.Last > r.First {
			text += "-" + strconv.Itoa(r.Last)
		}
		texts = append(texts, text)
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

func writeLog(out io.Writer, reader tableReader, isJSON bool) error {
	events, err := reader.queryEvents(game.QuerySeriesLog)
	if err != nil {
		return err
	}
	return printEvents(newInspectPrinter(out, isJSON), events)
}

func newInspectCommand(name, summary string, write func(out io.Writer, reader tableReader, isJSON bool) error) *cobra.Command {
	var network netFlags
	var output jsonFlag
	cmd := &cobra.Command{
		Use:   name + " FILE|NAME",
		Short: summary,
		Long:  summary + ". A NAME is a reachable table\nor, if there is none, the last of that name in this home.",
		Args:  requireArgs(1, 1, "a transcript file or a table's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			reader, err := findTable(cmd.Context(), args[0], &network)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(os.Stdout)
			return errors.Join(write(out, reader, output.json), out.Flush())
		},
	}
	output.register(cmd.Flags())
	network.register(cmd.Flags())
	return cmd
}

// findTable reads the table that arg names: a file, a reachable table, or a
// stored one.
func findTable(ctx context.Context, arg string, network *netFlags) (tableReader, error) {
	if isFileArgument(arg) {
		return readTableFile(arg)
	}
	query, _ := node.ParseQuery(arg) // an invalid query is a file argument
	cfg, err := network.buildObserverConfig(ctx)
	if err != nil {
		return tableReader{}, err
	}
	stored, err := query.ListStoredTables(cfg.Home)
	if err != nil {
		return tableReader{}, err
	}
	loadStored := func() (tableReader, error) {
		archive, err := cfg.Home.LoadArchive(stored[0], cfg.Games)
		return newArchiveReader(archive), err
	}
	if len(stored) > 0 {
		// The store is current if the node in this home is at the table, and it is
		// what a code asks for if that node has left.
		hasLeft := stored[0].Left
		if (hasLeft && query.Code != "") || (!hasLeft && cfg.Home.ReadListenAddr() != "") {
			return loadStored()
		}
		cfg.Wait = min(cfg.Wait, time.Second)
	}
	reader, err := fetchTable(ctx, cfg, query)
	switch {
	case !hasErrorType[*node.NotFoundError](err):
		return reader, err
	case len(stored) > 0:
		return loadStored()
	default:
		return reader, fmt.Errorf("there is no file %s, and %w", arg, err)
	}
}

// readTableFile audits the file at path, and warns on standard error unless it is complete.
func readTableFile(path string) (tableReader, error) {
	audit, err := auditFile(path)
	if err != nil {
		return tableReader{}, err
	}
	if audit.Receipts != nil {
		return tableReader{}, fmt.Errorf("%s is a guest's receipt, expected a transcript; check it with `tombola audit`", path)
	}
	if result := audit.Result; result.Status != game.AuditComplete {
		defect := fmt.Errorf("%s is %s: %s", path, result.Status, result.Reason)
		if audit.Archive == nil {
			return tableReader{}, defect
		}
		fmt.Fprintln(os.Stderr, "tombola:", defect)
	}
	return newArchiveReader(audit.Archive), nil
}

// fetchTable syncs a reachable table into a temporary node, which it closes.
func fetchTable(ctx context.Context, cfg node.Config, query node.Query) (tableReader, error) {
	n, err := node.Start(ctx, cfg)
	if err != nil {
		return tableReader{}, err
	}
	session, err := n.Watch(ctx, query, node.SeatOptions{})
	if err := errors.Join(err, n.Close()); err != nil {
		return tableReader{}, err
	}
	return tableReader{session.Snapshot, session.RunQuery[game.SeriesSummary], session.RunQuery[[]game.Event]}, nil
}
