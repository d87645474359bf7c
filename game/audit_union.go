package game

import (
	"errors"
	"fmt"
	"slices"
)

// ErrDifferentTables rejects transcripts for [AuditUnion] that are not of one table.
var ErrDifferentTables = errors.New("the transcripts are of different tables")

// AuditUnion audits the union of the messages of several transcripts of one table,
// given the [Audit] of each. results must not be empty. If one of them gives no
// verdict, that is the result.
func AuditUnion(results []AuditResult, catalog Catalog) (AuditResult, error) {
	if index := slices.IndexFunc(results, func(r AuditResult) bool { return r.Table == nil }); index >= 0 {
		return results[index], nil
	}
	if len(results) == 1 {
		return results[0], nil
	}
	t, err := mergeTables(results, catalog)
	if err != nil {
		return AuditResult{}, err
	}
	union := AuditResult{Messages: t.MessageCount()}
	union.setTable(t)
	union.Status, union.Reason = t.computeAuditStatus(union.Reports)
	for index, result := range results {
		union.isWhole = union.isWhole || result.isWhole
		if !result.isWhole {
			union.Warnings = append(union.Warnings, fmt.Sprintf("transcript %d of %d is partial: %s", index+1, len(results), result.Reason))
		}
		if round, found := t.findRivalRound(result.Table); found {
			union.Status, union.Reason = AuditForked, "the transcripts follow rival rosters"+t.formatRoundSuffix(" from round %d", round)
		}
	}
	if !union.isWhole && union.Status == AuditComplete {
		union.Status, union.Reason = AuditIncomplete, "every file is partial"
	}
	return union, nil
}

// mergeTables returns a new table with the messages of all results. It follows the
// first roster of the first result that has one.
func mergeTables(results []AuditResult, catalog Catalog) (*Table, error) {
	first := results[0].Table
	merged, err := NewTable(first.Messages()[0], catalog)
	if err != nil {
		return nil, err
	}
	merged.SetViewer(first.viewerID)
	for _, result := range results {
		t := result.Table
		if t.ID() != first.ID() {
			return nil, fmt.Errorf("%w, %s#%s and %s#%s", ErrDifferentTables, first.Charter().Name, first.ID().Code(), t.Charter().Name, t.ID().Code())
		}
		if merged.auditedRosterID == nil && t.HasRoster() {
			merged.auditedRosterID = new(t.path[0].Scope())
		}
	}
	for _, result := range results {
		merged.RestoreMessages(result.Table.Messages())
	}
	return merged, nil
}

// findRivalRound returns the first round to which other has committed under a
// roster that t does not follow.
func (t *Table) findRivalRound(other *Table) (round int, found bool) {
	for depth, e := range other.path {
		isFollowed := depth < len(t.path) && t.path[depth].Scope() == e.Scope()
		if !isFollowed && e.HasRoster() && e.rules.ComputeProgress(e.FirstRound()).IsCommitted {
			return e.FirstRound(), true
		}
	}
	return 0, false
}
