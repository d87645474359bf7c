package receipt_test

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
)

// samplePath is a receipt of version 1, which must always verify. Do not regenerate it.
const samplePath = "testdata/sample.json"

func TestSampleVerifies(t *testing.T) {
	var codes []string
	for _, round := range must.Get(receipt.Parse(must.Get(os.ReadFile(samplePath)))).Rounds {
		result := receipt.CheckRound(&round)
		if result.Status != receipt.Verified || !result.HasCut {
			t.Errorf("round %d gives %+v, expected a verified round that the guest cut", round.Number, result)
		}
		codes = append(codes, result.Code)
	}
	if expected := []string{"b36b-72c6-e3bc-3093-74e8-94c4-2d50-9f7c", "3673-72f8-10dc-9911-12e8-c1c1-f3bc-eb29", "6923-711d-60c8-dcef-b250-2697-21a0-8611"}; !slices.Equal(codes, expected) {
		t.Errorf("the codes are %q, expected %q", codes, expected)
	}
}

func TestParseIgnoresLayout(t *testing.T) {
	file := must.Get(os.ReadFile(samplePath))
	indented := jsontext.Value(slices.Clone(file))
	must.Get(0, indented.Indent())
	for name, variant := range map[string][]byte{
		"byte order mark": append([]byte("\ufeff"), file...),
		"indentation":     indented,
		"CRLF":            bytes.ReplaceAll(indented, []byte("\n"), []byte("\r\n")),
	} {
		if parsed, err := receipt.Parse(variant); err != nil || !reflect.DeepEqual(parsed, must.Get(receipt.Parse(file))) {
			t.Errorf("%s changes the receipt; the error is %v", name, err)
		}
	}
}

func TestParseRejectsInvalidFile(t *testing.T) {
	for file, expected := range map[string]string{
		``:                          "invalid JSON at byte 0",
		`{"tombola_receipt": 1, "t`: "invalid JSON at byte",
		`{"tombola_receipt": 1} {}`: "invalid JSON at byte",
		`[]`:                        "not a receipt",
		`{"rounds": []}`:            "no tombola_receipt",
		`{"tombola_receipt": "1"}`:  "not a receipt",
		`{"tombola_receipt": 1, "guest": "a", "guest": "b"}`:                        "duplicate",
		`{"tombola_receipt": 1, "guest": 7}`:                                        "invalid guest",
		`{"tombola_receipt": 1, "rounds": {}}`:                                      "expected a list",
		`{"tombola_receipt": 1, "table": "` + strings.Repeat("x", 129) + `"}`:       "129 bytes, limit is 128",
		`{"tombola_receipt": 1, "rounds": [{}` + strings.Repeat(",{}", 1000) + `]}`: "limit of 1000 rounds",
		`{"tombola_receipt": 1, "rounds": ` + strings.Repeat("[", 100_000):          "max depth",
		`{"tombola_receipt": 1}` + strings.Repeat(" ", receipt.MaxBytes):            "limit of 64 MiB",
		`{"rounds": "other type", "tombola_receipt": 2}`:                            "unsupported receipt version 2",
	} {
		_, err := receipt.Parse([]byte(file))
		if err == nil || !strings.Contains(err.Error(), expected) || errors.Is(err, receipt.ErrUnsupported) != strings.HasPrefix(expected, "unsupported") {
			t.Errorf("%.60q gives %v, expected %q", file, err, expected)
		}
	}
}

func TestMalformedRecordDoesNotHideRefusal(t *testing.T) {
	result := checkEncodedRound(t, []byte(`{"record": 7, "refusals": [{"reason": "nonce-asked-twice"}]}`))
	if !result.HasFinding(receipt.NonceAskedTwice) || !result.HasFinding(receipt.Malformed) {
		t.Errorf("the findings are %+v, expected the refusal and malformed", result.Findings)
	}
}

func FuzzParse(f *testing.F) {
	for _, tampering := range receipttest.ListTamperings() {
		if !tampering.IsSigned { // so no input can have a signed finding
			options := receipttest.NewOptions(0)
			options.Format.Deck, options.GuestCount, options.TicketsPerGuest = 8, 1, 1
			f.Add(receipttest.EncodeReceipt(tampering.EncodeRound(options)))
		}
	}
	signer := receipttest.BuildRound(receipttest.NewOptions(0)).Attestation.SeatID
	f.Fuzz(func(t *testing.T, file []byte) {
		parsed, err := receipt.Parse(file)
		if err != nil {
			return
		}
		for _, round := range parsed.Rounds {
			for _, finding := range receipt.CheckRound(&round).Findings {
				if finding.IsSigned && round.Attestation.SeatID == signer {
					t.Errorf("an honest seat has the signed finding %+v", finding)
				}
			}
		}
	})
}
