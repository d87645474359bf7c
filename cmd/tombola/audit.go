package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
)

func newAuditCommand() *cobra.Command {
	var home homeFlag
	var output jsonFlag
	var export chessExportFlags
	var ticketQuery string
	cmd := &cobra.Command{
		Use:   "audit FILE|NAME...",
		Short: "Check a transcript, a receipt or a settlement offline",
		Long: `Check every signature and proof in a transcript, and recompute its verdicts. The
file comes from --out or "tombola history"; - is standard input. A NAME is the
last table of that name in this home. Only a complete transcript exits with 0.

Given several transcripts of one table, it audits their union, which is forked
if they follow rival rosters.

A FILE may be a guest's receipt, from "Save my receipt" on a phone. It exits with 0
only if every round verifies. Beside a transcript, the audit also checks who signed
it, and that the phone played the table's game.

One FILE may be the settlement of a chess game. Given a transcript and a
settlement, the transcript decides, and convicts whoever signed both ways.`,
		Example: "  tombola audit friday\n  tombola audit alice.tombola bob.tombola\n  tombola audit receipt.json friday\n  tombola audit friday --ticket 0042-KM\n  tombola audit match.tombola --settlement > match.settlement\n  tombola audit match.settlement",
		Args:    requireArgs(1, math.MaxInt, "a transcript file, a receipt, a settlement, or a stored table's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := export.validate(); err != nil {
				return err
			}
			if cmd.Flags().Changed("ticket") && (strings.TrimSpace(ticketQuery) == "" || export.isRequested()) {
				return usageErrorf("--ticket needs a guest's name, a nick or a paper serial, and excludes --pgn and --settlement")
			}
			audit, err := auditArguments(args, home)
			switch {
			case err != nil:
				return err
			case !export.isRequested():
				return printAudit(audit, output, ticketQuery)
			case audit.IsReceipt:
				return usageErrorf("--pgn and --settlement need a transcript of chess, and a receipt is of bingo")
			case audit.Archive == nil:
				return checkAuditComplete(audit)
			case audit.IsSettlement:
				return usageErrorf("--pgn and --settlement need a transcript; a settlement does not hold the whole game")
			}
			file, err := export.buildFile(audit.Archive)
			if err != nil {
				return err
			}
			return errors.Join(writeNewFile("", file), checkAuditComplete(audit))
		},
	}
	home.register(cmd.Flags())
	output.register(cmd.Flags())
	cmd.Flags().StringVar(&ticketQuery, "ticket", "", "bingo: also show the tickets of this `holder`: a guest's name, a nick or a paper serial")
	export.register(cmd.Flags())
	return cmd
}

// auditFile audits the file at path, or standard input if path is "-".
func auditFile(path string) (catalog.Audit, error) {
	if path == "-" {
		return catalog.AuditFile(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return catalog.Audit{}, fmt.Errorf("%w; --out and `tombola history` write transcripts", err)
	}
	defer file.Close()
	return catalog.AuditFile(file)
}

// auditArgument audits the file or the stored table that arg names.
func auditArgument(arg string, homeOption homeFlag) (catalog.Audit, error) {
	if isFileArgument(arg) {
		return auditFile(arg)
	}
	home, err := homeOption.resolveHome()
	if err != nil {
		return catalog.Audit{}, err
	}
	archive, entry, err := loadStoredTable(home, arg)
	if hasErrorType[notStoredError](err) {
		return catalog.Audit{}, fmt.Errorf("there is no file %s, and %w", arg, err)
	}
	if err != nil {
		return catalog.Audit{}, err
	}
	return auditTranscript(archive.Transcript(), entry.Secret)
}

// isFileArgument reports whether arg means a file, and not a table's name.
func isFileArgument(arg string) bool {
	_, queryErr := node.ParseQuery(arg)
	info, statErr := os.Stat(arg)
	return queryErr != nil || (statErr == nil && !info.IsDir()) || arg == "-" || strings.ContainsAny(arg, `/\`)
}

// auditTranscript audits the file that exporter would write of transcript.
func auditTranscript(transcript game.Transcript, exporter game.Secret) (catalog.Audit, error) {
	var file bytes.Buffer
	if err := transcript.Write(&file, exporter); err != nil {
		return catalog.Audit{}, err
	}
	return catalog.AuditFile(&file)
}

// auditArguments audits each of args, and combines the results.
func auditArguments(args []string, home homeFlag) (catalog.Audit, error) {
	var audits []catalog.Audit
	for _, arg := range args {
		audit, err := auditArgument(arg, home)
		if err != nil {
			return audit, err
		}
		if audit.Archive == nil && audit.Receipts == nil && len(args) > 1 {
			audit.Result.Reason += " (in " + identity.Printable(arg) + ")"
		}
		audits = append(audits, audit)
	}
	audit, err := catalog.CombineAudits(audits)
	if errors.Is(err, catalog.ErrFileTypeMismatch) || errors.Is(err, game.ErrDifferentTables) {
		return audit, wrapUsageError(err)
	}
	return audit, err
}

// printAudit prints the verdicts, the receipts, the tickets that ticketQuery names and
// the result. It returns an error unless the audit is complete.
func printAudit(audit catalog.Audit, output jsonFlag, ticketQuery string) error {
	if audit.Archive != nil && !output.json {
		summary, err := audit.Archive.RunQuery(game.QuerySeriesSummary)
		if err != nil {
			return err
		}
		table := audit.Archive.Snapshot()
		fmt.Printf("Table %s#%s: %s. %s\n", table.Charter.Name, table.ID.Code(), table.Charter.Game, summary.TrustModel)
	}
	events := game.MergeTimeline(audit.Result.Reports, audit.Result.Changes)
	if audit.Settled != nil {
		events = append(events, *audit.Settled)
	}
	for _, report := range audit.Receipts {
		events = append(events, report)
		for _, round := range report.Rounds {
			events = append(events, round)
		}
	}
	tickets, ticketErr := findTickets(audit, ticketQuery)
	if err := printEvents(output.newPrinter(true), append(append(events, tickets...), audit.Result)); err != nil {
		return err
	}
	return cmp.Or(checkAuditComplete(audit), ticketErr)
}

// checkAuditComplete returns an error unless the audit's status is complete.
func checkAuditComplete(audit catalog.Audit) error {
	switch result := audit.Result; {
	case result.Status == game.AuditComplete:
		return nil
	case audit.Settled != nil && !audit.Settled.Stands:
		return errors.New(result.Reason)
	case result.Status == game.AuditUnsupported:
		return fmt.Errorf("the file is unsupported: %s", result.Reason)
	case audit.IsReceipt && audit.Receipts == nil:
		return fmt.Errorf("the file is %s: %s; save the receipt from the phone again", result.Status, result.Reason)
	case result.Status == catalog.AuditFailed:
		return fmt.Errorf("%s; keep the receipt, and compare it with other guests'", result.Reason)
	case audit.IsReceipt || audit.HasUnverifiedReceipt:
		return errors.New(result.Reason)
	case audit.IsSettlement:
		return fmt.Errorf("the settlement is %s: %s; ask for the transcript", result.Status, result.Reason)
	default:
		return fmt.Errorf("the transcript is %s: %s; compare it with another node's", result.Status, result.Reason)
	}
}
