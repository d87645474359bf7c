package game

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game/wire"
)

// An AuditStatus is the audit's result for a whole file.
type AuditStatus string

// The statuses of a transcript.
const (
	AuditComplete    AuditStatus = "complete"    // whole, and every round is decided
	AuditIncomplete  AuditStatus = "incomplete"  // truncated, or exported before the end
	AuditCorrupt     AuditStatus = "damaged"     // not what was exported; it gives no verdict
	AuditForked      AuditStatus = "forked"      // whole, and some round has two results
	AuditUnsupported AuditStatus = "unsupported" // of a version or game that this release does not know; it gives no verdict
)

// An AuditResult is the result of an audit.
type AuditResult struct {
	Status   AuditStatus `json:"status"`
	Reason   string      `json:"reason,omitempty"`
	Code     string      `json:"code,omitempty"` // equal for two files that give the same verdicts
	Messages int         `json:"messages"`
	Exporter string      `json:"exporter,omitempty"` // a nick; empty for a watcher

	Protocol     ProtocolVersion `json:"protocol,omitempty"`      // 0 if Table is nil
	Warnings     []string        `json:"warnings,omitempty"`      // see [AuditWarner]
	OtherRosters []Hash          `json:"other_rosters,omitempty"` // see [Table.OtherRosters]

	Table   *Table             `json:"-"` // nil if the file is damaged or unsupported, or ends before its charter
	Reports []Report           `json:"-"`
	Changes []MembershipChange `json:"-"`

	isWhole bool // the file has every message that it lists or references
}

// An AuditWarner is [Rules] under which a valid table can still be unfair.
type AuditWarner interface {
	// ListAuditWarnings describes each such case. It changes no verdict or audit code.
	ListAuditWarnings() []string
}

// EventName implements [Event].
func (AuditResult) EventName() string { return "audit" }

// Audit recomputes a transcript from its signed messages alone. The error is
// for a file that could not be read; faults in its content are in the result.
func Audit(r io.Reader, catalog Catalog) (AuditResult, error) {
	file, err := readTranscript(r)
	var result AuditResult
	if err == nil {
		result, err = file.audit(catalog)
	}
	if wire.IsUnsupported(err) {
		return AuditResult{Status: AuditUnsupported, Reason: err.Error()}, nil
	}
	if corruption, found := errors.AsType[corruptionError](err); found {
		return AuditResult{Status: AuditCorrupt, Reason: corruption.Error()}, nil
	}
	return result, err
}

// audit validates the file's messages against its manifest and its rules.
func (file *transcriptFile) audit(catalog Catalog) (AuditResult, error) {
	result := AuditResult{Status: AuditIncomplete, Reason: "the file is truncated", Messages: len(file.messages)}
	if err := file.checkMessageVersions(); err != nil {
		return result, err
	}
	charterIndex := slices.IndexFunc(file.messages, func(m *Message) bool { return file.manifest != nil && m.ID == file.manifest.Scope })
	if charterIndex < 0 {
		if file.hasEndLine {
			result.Reason = "the file lacks its manifest or its charter"
		}
		return result, nil
	}
	// The charter comes first, because a later protocol may extend the manifest.
	t, err := NewTable(file.messages[charterIndex], catalog)
	if err != nil {
		return result, corruptionError{fmt.Errorf("invalid charter: %w", err)}
	}
	listed, err := wire.Decode[manifest](file.manifest.Body)
	if err != nil {
		return result, corruptionError{fmt.Errorf("invalid manifest: %w", err)}
	}
	if result.Messages >= listed.Count && file.computeDigest() != listed.Digest {
		return result, corruptionError{fmt.Errorf("the messages are not those that the manifest lists: their digest is %.16s, expected %.16s", file.computeDigest(), listed.Digest)}
	}
	if err := file.replay(t, listed.Roster); err != nil {
		return result, corruptionError{err}
	}
	result.setTable(t)
	if exporter := t.members.FindApplicant(file.manifest.Author); exporter != nil && (exporter.WasSeated() || exporter.HasPlayedBefore()) {
		result.Exporter = exporter.Nick
	}
	switch {
	case result.Messages < listed.Count:
		result.Reason = fmt.Sprintf("the file is truncated: it has %d of its %d messages", result.Messages, listed.Count)
	case !file.hasEndLine:
	case t.MessageCount() < result.Messages:
		result.Reason = fmt.Sprintf("%d messages rely on others that the file lacks", result.Messages-t.MessageCount())
	default:
		result.isWhole = true
		result.Status, result.Reason = t.computeAuditStatus(result.Reports)
	}
	return result, nil
}

// setTable sets the fields that t determines, except the status.
func (result *AuditResult) setTable(t *Table) {
	result.Table, result.Protocol, result.Reports, result.OtherRosters = t, t.Protocol(), t.BuildReports(), t.OtherRosters()
	if warner, ok := t.rules.(AuditWarner); ok {
		result.Warnings = warner.ListAuditWarnings()
	}
	result.Code = t.computeAuditCode(result.Reports)
	result.Changes = t.ListMembershipChanges()
}

// computeAuditStatus returns the status of a whole transcript of t, whose verdicts are reports.
func (t *Table) computeAuditStatus(reports []Report) (status AuditStatus, reason string) {
	switch {
	case slices.ContainsFunc(reports, func(r Report) bool { return r.BaseVerdict().Status == Forked }):
		return AuditForked, "a seat signed both ways, and a round has two results"
	case t.hasRivalSuccessor():
		return AuditForked, "a roster has two successors, and seats may have played under each"
	case !t.IsOver():
		return AuditIncomplete, "the game had not ended when the file was written"
	case t.IsEndUnproven():
		return AuditIncomplete, fmt.Sprintf("%s ended the table after round %d without a majority, so the other seats may have played on", t.Seats()[0].Nick, t.LastRound())
	}
	return AuditComplete, ""
}

// replay restores the file's messages into t, which must follow roster.
func (file *transcriptFile) replay(t *Table, roster Hash) error {
	t.auditedRosterID = &roster
	t.SetViewer(file.manifest.Author)
	t.RestoreMessages(file.messages)
	for _, m := range file.messages {
		if t.messages.Lookup(m.ID) == nil && t.pool.Lookup(m.ID) == nil {
			return fmt.Errorf("message %.16s does not belong to this table: scope %.8s, kind %d, round %d", m.ID, m.Scope, m.Kind, m.Round)
		}
	}
	return nil
}

// computeAuditCode returns twenty digits, about 66 bits, that commit to the rosters and each
// round's status, result and convicts.
func (t *Table) computeAuditCode(reports []Report) string {
	h := t.path[0].Scope()
	for _, e := range t.path[1:] {
		h = wire.HashWithDomain("audit/successor", h[:], e.closing.ID[:])
	}
	for _, r := range reports {
		v := r.BaseVerdict()
		h = wire.HashWithDomain("audit", h[:], []byte(v.Status), v.ResultHash[:], wire.Encode(t.findEpoch(v.Round).ConvictedBy(v.Round)))
		if v.DroppedHash != (Hash{}) {
			h = wire.HashWithDomain("audit/dropped", h[:], v.DroppedHash[:])
		}
	}
	digits := fmt.Sprintf("%020d", new(big.Int).SetBytes(h[:]))
	var groups []string
	for group := range slices.Chunk([]byte(digits[len(digits)-20:]), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, " ")
}
