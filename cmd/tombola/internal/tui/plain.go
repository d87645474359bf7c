package tui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/wire"
)

// PlainPrinter prints each event as lines of text.
type PlainPrinter struct {
	Out       io.Writer
	Renderers map[string]Renderer // by game
}

// Print implements [Printer].
func (p PlainPrinter) Print(_ time.Time, e game.Event) error {
	var text strings.Builder
	for _, line := range p.formatEvent(e) {
		text.WriteString(line + "\n")
	}
	if text.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(p.Out, text.String())
	return err
}

func (p PlainPrinter) formatEvent(e game.Event) []string {
	lines := formatTableEvent(e)
	for _, renderer := range p.Renderers {
		lines = append(lines, renderer.FormatEvent(e)...)
	}
	if report, ok := e.(game.Report); ok {
		lines = append(lines, formatVerdict(report)...)
	}
	for i, line := range lines {
		lines[i] = identity.Printable(line) // defence in depth: names are validated on arrival
	}
	return lines
}

func formatTableEvent(e game.Event) []string {
	switch e := e.(type) {
	case ListeningEvent:
		return []string{"Listening on " + e.Addrs[0]}
	case TableEvent:
		return formatTableHeader(e)
	case Notice:
		return []string{e.Text}
	case game.Seated:
		return []string{fmt.Sprintf("Seat %d of %d: %s (card %.16s)", e.Seat, e.Seats, e.Nick, e.Fingerprint)}
	case game.Ended:
		if e.Rounds == 0 {
			return []string{"The table ends before its first round."}
		}
		return []string{"The table ends early, after " + FormatCount(e.Rounds, "round") + "."}
	case game.Elected:
		return []string{e.Caller + " is elected caller."}
	case game.Waiting:
		return []string{formatSentence(e.String())}
	case game.Conviction:
		return []string{fmt.Sprintf("Cheat: %s %s.", e.Nick, formatViolation(e))}
	case game.MessageDescription:
		round := "seating"
		if e.Round > 0 {
			round = fmt.Sprint("round ", e.Round)
		}
		return []string{fmt.Sprintf("%s  %-9s %s %s", e.ID.Code(), round, e.Nick, e.Text)}
	case game.AuditResult:
		return formatAuditResult(e)
	}
	return formatMembershipEvent(e)
}

const protocol1Notice = "This table uses protocol 1, whose guarantees are weaker than protocol 2's. It is checked by protocol 1's rules."

func formatTableHeader(e TableEvent) []string {
	lines := []string{fmt.Sprintf("Table %s#%s: %s, %s, %s.", e.Name, e.Code, e.Game, FormatCount(e.SeatCount, "seat"), FormatCount(e.RoundCount, "round")), e.TrustModel}
	if e.Protocol == wire.Protocol1 {
		lines = append(lines, protocol1Notice)
	}
	if e.Resumed {
		lines = append(lines, "This is the table that was left unfinished here. Add --new to start afresh.")
	}
	for _, code := range e.ReplacedCodes {
		lines = append(lines, fmt.Sprintf("It replaces the unfinished table %s#%s, which only that code resumes.", e.Name, code))
	}
	if e.Secret != "" {
		lines = append(lines, "It is private. Tell the players its secret:", "", "    "+e.Secret, "")
	}
	if e.JoinCommand != "" {
		lines = append(lines, "The others type:", "", "    "+e.JoinCommand, "")
	}
	return lines
}

func formatVerdict(report game.Report) []string {
	v := report.BaseVerdict()
	lines := []string{fmt.Sprintf("Round %d: %s.", v.Round, report.Summary())}
	for _, c := range v.Convicted {
		lines = append(lines, fmt.Sprintf("  Convicted: %s %s.", v.FormatName(c.Nick), formatViolation(c)))
	}
	if draw, isBingo := report.(*bingo.Verdict); isBingo && v.Status == game.Abandoned {
		lines = append(lines, "  Balls drawn before that: "+cmp.Or(formatNumbers(draw.Balls), "none")+".")
	}
	if len(v.Absent) > 0 {
		lines = append(lines, "  Absent: "+joinNames(v.Absent)+".")
	}
	return lines
}

func formatViolation(c game.Conviction) string { return fmt.Sprintf("(%s) %s", c.Kind, c.Detail) }

func formatAuditResult(f game.AuditResult) []string {
	lines := []string{fmt.Sprintf("Audit: %s, %s.", f.Status, f.Reason)}
	if f.Status == game.AuditComplete && f.Messages > 0 {
		lines[0] = fmt.Sprintf("Audit: complete. Every signature and proof in %s was checked.", FormatCount(f.Messages, "message"))
	}
	if f.Protocol == wire.Protocol1 {
		lines = append(lines, protocol1Notice)
	}
	for _, warning := range f.Warnings {
		lines = append(lines, "Warning: "+warning+".")
	}
	for _, id := range f.OtherRosters {
		lines = append(lines, fmt.Sprintf("Warning: the opener also signed roster %.16s. Another game may have been played under this table's id, with other results.", id))
	}
	if f.Code != "" {
		lines = append(lines, "Audit code: "+f.Code+" (equal codes mean equal verdicts)")
	}
	return lines
}

// FormatCount returns n and noun, in the plural unless n is 1.
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// joinNames joins names for a sentence.
func joinNames(names []string) string { return strings.Join(names, ", ") }

func formatSentence(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:] + "."
}
