package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
)

// AuditFailed is the status of an audit in which a round of a receipt has failed.
const AuditFailed game.AuditStatus = "failed"

// isReceipt reports whether header starts a JSON object. No other file of an audit does.
func isReceipt(header []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(header), []byte("{")) }

func auditReceipt(r io.Reader) (Audit, error) {
	file, err := io.ReadAll(io.LimitReader(r, receipt.MaxBytes+1))
	if err != nil {
		return Audit{}, err
	}
	parsed, err := receipt.Parse(file)
	if err != nil {
		status := game.AuditCorrupt
		if errors.Is(err, receipt.ErrUnsupported) {
			status = game.AuditUnsupported
		}
		return Audit{IsReceipt: true, Result: game.AuditResult{Status: status, Reason: err.Error()}}, nil
	}
	return newReceiptAudit([]*receipt.Report{receipt.Check(parsed)}), nil
}

func newReceiptAudit(reports []*receipt.Report) Audit {
	audit := Audit{IsReceipt: true, Receipts: reports}
	audit.Result.Status, audit.Result.Reason = summarizeReceipts(reports)
	return audit
}

// summarizeReceipts returns the status of the worst round of reports.
func summarizeReceipts(reports []*receipt.Report) (status game.AuditStatus, reason string) {
	countByStatus, roundCount, hasEmptyReceipt := map[receipt.Status]int{}, 0, false
	signedCount := 0
	for _, report := range reports {
		roundCount += len(report.Rounds)
		hasEmptyReceipt = hasEmptyReceipt || len(report.Rounds) == 0
		for _, round := range report.Rounds {
			countByStatus[round.Status]++
			if slices.ContainsFunc(round.Findings, func(f receipt.Finding) bool { return f.IsSigned }) {
				signedCount++
			}
		}
	}
	switch {
	case signedCount > 0:
		return AuditFailed, fmt.Sprintf("%d of %d receipt rounds failed the check, %d with signed evidence", countByStatus[receipt.Failed], roundCount, signedCount)
	case countByStatus[receipt.Failed] > 0:
		return AuditFailed, fmt.Sprintf("%d of %d receipt rounds failed the check with no signed evidence, as an edited receipt also would", countByStatus[receipt.Failed], roundCount)
	case countByStatus[receipt.Unverified] > 0:
		return game.AuditIncomplete, fmt.Sprintf("%d of %d receipt rounds could not be verified", countByStatus[receipt.Unverified], roundCount)
	case hasEmptyReceipt:
		return game.AuditIncomplete, "a receipt has no round to check"
	}
	return game.AuditComplete, fmt.Sprintf("%d of %[1]d receipt rounds verified", roundCount)
}

// crossCheckReceipts adds reports to the audit of a transcript. A failed round decides
// the status, and otherwise a defect of the transcript does.
func crossCheckReceipts(audit Audit, reports []*receipt.Report) (Audit, error) {
	if audit.Settled != nil {
		return Audit{}, ErrFileTypeMismatch
	}
	for _, report := range reports {
		report.CrossCheck(&audit.Result)
	}
	audit.Receipts = reports
	status, reason := summarizeReceipts(reports)
	audit.HasUnverifiedReceipt = status == game.AuditIncomplete && audit.Result.Status == game.AuditComplete
	if status == AuditFailed || audit.HasUnverifiedReceipt {
		audit.Result.Status, audit.Result.Reason = status, reason
	}
	return audit, nil
}
