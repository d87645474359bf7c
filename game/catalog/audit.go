package catalog

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/chess"
)

// fileHeaderBytes is how much of a file is read to detect its type.
const fileHeaderBytes = 256

// ErrFileTypeMismatch rejects files for [CombineAudits] that include several settlements.
var ErrFileTypeMismatch = errors.New("several files must be transcripts of one table, with receipts or one settlement at most")

// An Audit is the result of auditing transcripts, a settlement, receipts, or several of those.
type Audit struct {
	Result game.AuditResult
	// Archive is nil if the file is corrupt or unsupported, or ends before its charter.
	Archive      *game.Archive
	IsSettlement bool              // Result and Archive are a settlement's
	Settled      *chess.Settled    // describes the valid settlement, if there is one
	IsReceipt    bool              // Result is that of receipts alone, and Archive is nil
	Receipts     []*receipt.Report // nil if a receipt cannot be parsed
	// HasUnverifiedReceipt means that the transcript is complete, and Result is incomplete because of a receipt.
	HasUnverifiedReceipt bool

	settlement *chess.Settlement
}

// AuditFile audits a transcript, a settlement or a receipt. The error is for a failed read;
// a defect in the file is in the result.
func AuditFile(r io.Reader) (Audit, error) {
	reader := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	header, err := reader.Peek(fileHeaderBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return Audit{}, err
	}
	if isReceipt(header) {
		return auditReceipt(reader)
	}
	if !chess.IsSettlement(header) {
		result, err := game.Audit(reader, Games())
		return newAudit(result), err
	}
	file, err := io.ReadAll(io.LimitReader(reader, chess.MaxSettlementBytes+1))
	if err != nil {
		return Audit{}, err
	}
	settlement, result := chess.AuditSettlement(file)
	audit := newAudit(result)
	audit.IsSettlement, audit.settlement = true, settlement
	if settlement != nil {
		audit.Settled = new(settlement.Describe(false))
	}
	return audit, nil
}

func newAudit(result game.AuditResult) Audit {
	audit := Audit{Result: result}
	if result.Table != nil {
		audit.Archive = result.Table.Archive()
	}
	return audit
}

// CombineAudits combines the audits of one table's transcripts, of receipts and of at
// most one settlement, in any order. audits must not be empty. The union of the transcripts
// decides, and a seat that signed conflicting messages in two files is convicted.
// If one file gives no verdict, the result is its audit. CombineAudits may modify
// the transcripts' archives and the receipts' reports.
func CombineAudits(audits []Audit) (Audit, error) {
	var others []Audit
	var receipts []*receipt.Report
	for _, audit := range audits {
		switch {
		case !audit.IsReceipt:
			others = append(others, audit)
		case audit.Receipts == nil:
			return audit, nil
		}
		receipts = append(receipts, audit.Receipts...)
	}
	if len(others) == 0 {
		return newReceiptAudit(receipts), nil
	}
	combined, err := combineTableAudits(others)
	if err != nil || combined.Archive == nil || len(receipts) == 0 {
		return combined, err
	}
	return crossCheckReceipts(combined, receipts)
}

// combineTableAudits is [CombineAudits] without receipts.
func combineTableAudits(audits []Audit) (Audit, error) {
	var transcripts []game.AuditResult
	var settlements []Audit
	for _, audit := range audits {
		if audit.IsSettlement {
			settlements = append(settlements, audit)
		} else {
			transcripts = append(transcripts, audit.Result)
		}
	}
	if len(settlements) > 1 {
		return Audit{}, ErrFileTypeMismatch
	}
	if len(transcripts) == 0 {
		return settlements[0], nil
	}
	union, err := game.AuditUnion(transcripts, Games())
	if err != nil || len(settlements) == 0 {
		return newAudit(union), err
	}
	return crossCheckSettlement(newAudit(union), settlements[0])
}

func crossCheckSettlement(transcript, other Audit) (Audit, error) {
	switch {
	case transcript.Archive == nil:
		return transcript, nil
	case other.settlement == nil:
		return other, nil
	}
	isOverridden, err := other.settlement.CrossCheckTranscript(&transcript.Result)
	transcript.Settled = new(other.settlement.Describe(isOverridden))
	return transcript, err
}
