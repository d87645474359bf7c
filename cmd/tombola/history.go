package main

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// A storedEvent describes a table in the store.
type storedEvent struct {
	Name     string               `json:"name"`
	Code     string               `json:"code"`
	ID       game.Hash            `json:"id"`
	Game     string               `json:"game"`
	Protocol game.ProtocolVersion `json:"protocol"`
	Opened   time.Time            `json:"opened"`
	Nick     string               `json:"nick"` // empty if this node watched
	Ended    bool                 `json:"ended"`
	Outcome  string               `json:"outcome"`
	// Departure is set if this node's seat ended before the table did.
	Departure store.Departure `json:"departure,omitempty"`
	IsDamaged bool            `json:"damaged,omitempty"`
}

func (storedEvent) EventName() string { return "stored" }

// describeOutcome returns the text of the LAST ROUND column.
func (e storedEvent) describeOutcome() string {
	switch {
	case e.IsDamaged:
		return "the log is damaged"
	case e.Ended:
		return identity.Printable(e.Outcome)
	case e.Departure == store.Departed:
		return "left before the end"
	case e.Departure == store.Removed:
		return "removed by the opener"
	}
	return "not ended"
}

func newHistoryCommand() *cobra.Command {
	var homeOption homeFlag
	var display displayFlags
	var export chessExportFlags
	cmd := &cobra.Command{
		Use:   "history [NAME[#CODE]]",
		Short: "List the stored tables, or export one's transcript",
		Long: `List the tables in this home. Given a name, write the transcript of the last
table of that name to --out, or else to standard output.

For chess, --pgn writes the games instead (with no name, all that are stored),
and --settlement the small file that proves one game's result.`,
		Example: "  tombola history friday --out friday.tombola\n  tombola history friday | tombola audit -\n  tombola history match --pgn",
		Args:    requireArgs(0, 1, "a table's name at most"),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := export.validate(); err != nil {
				return err
			}
			home, err := homeOption.resolveHome()
			switch {
			case err != nil:
				return err
			case export.isRequested():
				file, err := export.buildFileFromStore(home, args)
				if err != nil {
					return err
				}
				return writeNewFile(string(display.out), file)
			case len(args) == 1:
				return exportTranscript(home, args[0], string(display.out))
			case display.out != "":
				return usageErrorf("--out needs the name of the table to export")
			default:
				return listHistory(home, display.jsonFlag)
			}
		},
	}
	homeOption.register(cmd.Flags())
	display.register(cmd.Flags())
	export.register(cmd.Flags())
	return cmd
}

func listHistory(home store.Home, output jsonFlag) error {
	entries, unreadable, err := home.ListTables()
	if err != nil {
		return err
	}
	for _, err := range unreadable {
		printWarning(err)
	}
	var events []storedEvent
	for _, e := range entries {
		departure, err := home.FindDeparture(e)
		if err != nil {
			printWarning(err)
		}
		c := e.Charter
		events = append(events, storedEvent{c.Name, e.ID.Code(), e.ID, c.Game, c.Protocol, e.Opened(), e.Nick, e.Ended(), e.Outcome, departure, err != nil})
	}
	if output.json {
		return printEvents(output.newPrinter(false), events)
	}
	if len(events) == 0 && len(unreadable) == 0 {
		_, err := fmt.Println("No table is stored yet.")
		return err
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "OPENED\tTABLE\tGAME\tAS\tLAST ROUND")
	for _, e := range events {
		fmt.Fprintf(columns, "%s\t%s#%s\t%s\t%s\t%s\n", e.Opened.Format("2006-01-02 15:04"), e.Name, e.Code, e.Game,
			cmp.Or(e.Nick, "(watcher)"), e.describeOutcome())
	}
	return columns.Flush()
}

func printWarning(err error) { fmt.Fprintln(os.Stderr, "tombola:", formatErrorLine(err)) }

// A notStoredError says that no stored table matches a query.
type notStoredError struct{ query node.Query }

func (e notStoredError) Error() string {
	return fmt.Sprintf("no table named %s is stored in this home; `tombola history` lists them", e.query)
}

// loadStoredTable loads the most recent table with that name.
func loadStoredTable(home store.Home, name string) (*game.Archive, store.Entry, error) {
	q, err := node.ParseQuery(name)
	if err != nil {
		return nil, store.Entry{}, wrapUsageError(err)
	}
	stored, err := q.ListStoredTables(home)
	if err != nil {
		return nil, store.Entry{}, err
	}
	if len(stored) == 0 {
		return nil, store.Entry{}, notStoredError{q}
	}
	archive, err := home.LoadArchive(stored[0], catalog.Games())
	return archive, stored[0], err
}

// exportTranscript writes a stored table's transcript to the path out, or to
// standard output if out is empty.
func exportTranscript(home store.Home, name, out string) error {
	if err := validateTranscriptPath(out); err != nil {
		return err
	}
	archive, entry, err := loadStoredTable(home, name)
	switch {
	case err != nil:
		return err
	case out != "":
		file := transcriptFile{path: out, notify: func(text string) { fmt.Fprintln(os.Stderr, text) }}
		return file.write(archive.Transcript(), entry.Secret)
	case isTerminal(os.Stdout):
		return usageErrorf("a transcript is not for reading; write it to a file with --out, or see `tombola log %s`", quoteShellWord(name))
	default:
		return archive.Transcript().Write(os.Stdout, entry.Secret)
	}
}
