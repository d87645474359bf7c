package web

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
)

var verifierSeedCount = flag.Int("verifier-seeds", 2, "the number of seeded rounds for each tampering in TestVerifierAgreesWithGoOnTamperedRounds")

// A namedRound is a round's JSON, and its name in a test's errors.
type namedRound struct {
	name string
	json jsontext.Value
}

// expectSameResults checks that both verifiers give each round the same result, and returns the kinds of finding.
func expectSameResults(t *testing.T, rounds []namedRound) map[receipt.FindingKind]bool {
	t.Helper()
	var argumentLists [][]any
	for _, round := range rounds {
		argumentLists = append(argumentLists, []any{string(round.json)})
	}
	summaries := runScript[string](t, `async (text) => {
		const result = await checkRound(JSON.parse(text));
		const { headline, details } = describeResult(result);
		if (/undefined|null|NaN/.test(headline + details)) return headline + details;
		const findings = result.findings.map((f) => f.code + ":" + f.isSigned).join(" ");
		return [result.status, "[" + findings + "]", result.didCut, result.isUnshown, result.redealCount, result.code].join(" ");
	}`, argumentLists)

	isReported := map[receipt.FindingKind]bool{}
	for i, round := range rounds {
		result := receipt.CheckRound(&must.Get(receipt.Parse(receipttest.EncodeReceipt(round.json))).Rounds[0])
		var findings []string
		for _, finding := range result.Findings {
			isReported[finding.Kind] = true
			findings = append(findings, fmt.Sprintf("%s:%t", finding.Kind, finding.IsSigned))
		}
		if expected := fmt.Sprintf("%s %v %t %t %d %s", result.Status, findings, result.HasCut, result.IsUnshown, result.RedealCount, result.Code); summaries[i] != expected {
			t.Errorf("%s: JavaScript gives %q, and Go %q", round.name, summaries[i], expected)
		}
	}
	return isReported
}

func encodeHonestRound(options receipttest.Options) jsontext.Value {
	return receipttest.Tampering{}.EncodeRound(options)
}

func TestVerifierAgreesWithGoOnHonestRounds(t *testing.T) {
	t.Parallel()
	largestDeck := receipttest.NewOptions(0)
	largestDeck.Format.Deck = ticket.MaxDeck
	rounds := []namedRound{{"large", encodeHonestRound(receipttest.NewLargeOptions(0))}, {"largest deck", encodeHonestRound(largestDeck)}}
	for seed := range uint64(18) {
		rounds = append(rounds, namedRound{fmt.Sprint("seed ", seed), encodeHonestRound(receipttest.NewOptions(seed))})
	}
	if findings := expectSameResults(t, rounds); len(findings) > 0 {
		t.Errorf("honest rounds have the findings %v", findings)
	}
}

func TestVerifierAgreesWithGoOnTamperedRounds(t *testing.T) {
	t.Parallel()
	var rounds []namedRound
	for _, tampering := range receipttest.ListTamperings() {
		for range *verifierSeedCount {
			seed := uint64(len(rounds))
			rounds = append(rounds, namedRound{fmt.Sprintf("%s, seed %d", tampering.Name, seed), tampering.EncodeRound(receipttest.NewOptions(seed))})
		}
	}
	const findingKindCount = 17
	if findings := expectSameResults(t, rounds); len(findings) != findingKindCount {
		t.Errorf("the tamperings give %d kinds of finding, expected %d: %v", len(findings), findingKindCount, findings)
	}
}

// listReplacements returns values to put in place of original: other types, and the bounds of each limit.
func listReplacements(original any) []any {
	replacements := []any{nil, true, 0, 1, -1, 1.5, 1<<32 - 1, 1 << 32, "", "x", []any{}, []any{nil}, map[string]any{}}
	switch original := original.(type) {
	case string:
		replacements = append(replacements, strings.ToUpper(original), original+"\n", strings.TrimRight(original, "="),
			strings.Repeat("0", 64), strings.Repeat("1", 65), strings.Repeat("é", 64), strings.Repeat("€", 43))
	case []any:
		for _, limit := range []int{8, 64, 250, 1000, 2000} {
			if len(original) > 0 && len(must.Get(json.Marshal(original[0])))*limit < 200_000 {
				replacements = append(replacements, slices.Repeat(original[:1], limit), slices.Repeat(original[:1], limit+1))
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(original)) {
			// Neither of the new names may stand in for the member.
			renamed := maps.Clone(original)
			delete(renamed, name)
			renamed[strings.ToUpper(name)], renamed["__proto__"] = original[name], original
			replacements = append(replacements, renamed)
		}
	}
	return replacements
}

// visitMutations calls visit after each replacement of value or of a part of it, and then restores value.
func visitMutations(path string, value any, setValue func(any), visit func(name string)) {
	for _, replacement := range listReplacements(value) {
		setValue(replacement)
		encoded := must.Get(json.Marshal(replacement, json.Deterministic(true)))
		visit(fmt.Sprintf("%s = %.40s (%d bytes)", path, encoded, len(encoded)))
	}
	setValue(value)
	if list, _ := value.([]any); len(list) > 0 {
		visitMutations(path+".0", list[0], func(v any) { list[0] = v }, visit)
	}
	object, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		visitMutations(path+"."+name, object[name], func(v any) { object[name] = v }, visit)
	}
}

func TestVerifierAgreesWithGoOnEveryMutatedField(t *testing.T) {
	t.Parallel()
	round := receipttest.BuildRound(receipttest.Options{
		Number: 1, Format: ticket.Format{Style: ticket.Classic, Deck: ticket.MinDeck}, Method: dealing.CutByPhones, SeatCount: 1, GuestCount: 1, TicketsPerGuest: 1,
	})
	// Every optional member must be present to be mutated.
	round.Refusals, round.Seen.Digits = []receipt.Refusal{{Reason: receipt.TooManyRedeals}}, "1"
	round.Seen.Prizes[0].Pattern = ticket.Pattern{Name: "ours", Masks: []ticket.Mask{1}, NumbersInRow: 1}
	round.Record.Openings[0].Tickets[0].HomeSeat = "bob"
	var root any
	must.Get(0, json.Unmarshal(must.Get(json.Marshal(round)), &root))
	var rounds []namedRound
	visitMutations("round", root, func(v any) { root = v }, func(name string) {
		rounds = append(rounds, namedRound{name, must.Get(json.Marshal(root))})
	})
	t.Logf("%d mutations", len(rounds))
	expectSameResults(t, rounds)
}

func TestVerifierAgreesWithGoOnTicketsAndPatterns(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	patterns := slices.Concat(ticket.Classic.Patterns(), ticket.Ball75.Patterns(), ticket.Ball90.Patterns())
	for i, name := range []string{"tombola", "ours", "ambo", "terno", "quaterna", "cinquina", "constructor"} {
		patterns = append(patterns, ticket.Pattern{Name: name, NumbersInRow: i})
	}
	for _, masks := range [][]ticket.Mask{{0}, {1}, {1 << 12}, {1 << 24}, {1 << 25}, {1 << 27}, {1 << 31}, slices.Repeat([]ticket.Mask{0x1ff}, 64), slices.Repeat([]ticket.Mask{0x1ff}, 65)} {
		patterns = append(patterns, ticket.Pattern{Name: "ours", Masks: masks}, ticket.Pattern{Name: "ours", Masks: masks, NumbersInRow: 1})
	}
	expectScriptOutputs(t, `(format, cells, pattern, cellCalls) => {
		pattern = { masks: [], numbers_in_row: 0, ...pattern };
		const isLegal = [rules.isLegalTicket(format, cells), rules.isLegalPattern(format, pattern)];
		return [...isLegal, isLegal.every(Boolean) ? rules.findWinningCall(cellCalls, pattern) : 0];
	}`, func(addCase func(expected any, args ...any)) {
		for _, style := range []ticket.Style{ticket.Classic, ticket.Ball75, ticket.Ball90} {
			format := style.Format()
			tickets := format.Generate([32]byte{}, 60)
			for _, named := range patterns {
				for _, pattern := range append(patterns, named, named, named) {
					pattern.Name = []string{named.Name, strings.ToUpper(named.Name), "\u00a0\u200c" + named.Name + " \u200d"}[rng.IntN(3)]
					cells := slices.Clone(tickets[rng.IntN(len(tickets))])
					switch i, j := rng.IntN(len(cells)), rng.IntN(len(cells)); rng.IntN(5) {
					case 0:
						cells[i], cells[j] = cells[j], cells[i]
					case 1:
						cells[i] = max(0, cells[i]+rng.IntN(7)-3)
					case 2:
						cells[i] = rng.IntN(format.Deck + 2)
					}
					isTicketLegal, isPatternLegal, winningCall := format.Check(cells) == nil, format.CheckPattern(pattern) == nil, 0
					var cellCalls []int
					if isTicketLegal && isPatternLegal {
						draw := ticket.Draw{0}
						for _, index := range rng.Perm(format.Deck) {
							draw = append(draw, index+1)
						}
						for _, number := range cells {
							cellCalls = append(cellCalls, draw[number])
						}
						winningCall = cells.WinsOn(pattern, draw)
					}
					addCase([]any{isTicketLegal, isPatternLegal, winningCall}, format, cells, pattern, cellCalls)
				}
			}
		}
	})
}

func TestVerifierComputesCutLikeGo(t *testing.T) {
	t.Parallel()
	expectScriptOutputs(t, `(text, nonce) => {
		try {
			const digest = draw.computeDigest(draw.parseStatement(JSON.parse(text)));
			return [digest, draw.formatCode(digest), draw.computeNonceCommitment(nonce)];
		} catch (error) {
			return error instanceof draw.MalformedError && error.message;
		}
	}`, func(addCase func(expected any, args ...any)) {
		round := receipttest.BuildRound(receipttest.NewOptions(0))
		digest, nonce := round.Record.Statement.ComputeDigest(), *round.Reveals[0].Nonce
		text := string(must.Get(json.Marshal(round.Record.Statement)))
		addCase([]any{digest, bingo.FormatDrawCode(digest), bingo.HashNonce(nonce)}, text, nonce)
		addCase(`nonce is "12", expected 64 hexadecimal digits`, text, "12")
		// TextEncoder would replace a lone surrogate, so two statements would share a digest.
		addCase(`draw.seats.0.nick is "\ud800", expected up to 128 bytes of UTF-8 text`, strings.Replace(text, "seat 1", `\ud800`, 1), nonce)
	})
}

func TestVerifierYieldsWithoutTimers(t *testing.T) {
	t.Parallel()
	// The clock advances by 1 ms a reading, so the count does not depend on the machine.
	turnCounts := runScript[int](t, `async (text) => {
		let now = 0, turnCount = 0;
		globalThis.setTimeout = globalThis.setInterval = undefined;
		performance.now = () => now++;
		globalThis.MessageChannel = class extends MessageChannel {
			constructor() {
				super();
				this.port1.addEventListener("message", () => turnCount++);
			}
		};
		return (await checkRound(JSON.parse(text))).status === "verified" ? turnCount : -1;
	}`, [][]any{{string(encodeHonestRound(receipttest.NewLargeOptions(0)))}})
	if turnCounts[0] < 1000 {
		t.Errorf("the check of a large round yields %d times, expected at least 1,000", turnCounts[0])
	}
}

func TestVerifierDescribesResults(t *testing.T) {
	t.Parallel()
	expectScriptOutputs(t, `(status, codes, didCut, redealCount, method) => {
		const findings = codes.map((code) => ({ code, isSigned: false }));
		const { headline, details } = describeResult({ status, findings, didCut, redealCount, method, digits: "1", deckSize: 90, phoneCount: 2 });
		return details.at(-1).includes("redeal") && headline;
	}`, func(addCase func(expected any, args ...any)) {
		none := []string{}
		addCase("You cut this deck. All 90 balls checked.", "verified", none, true, 0, "phones")
		addCase("You did not cut this deck. All 90 balls checked. 2 redeals.", "verified", none, false, 2, "phones")
		addCase("Dice cut this deck. All 90 balls checked.", "verified", none, true, 0, "dice")
		addCase("Not verified. The deck's key was not published, so the balls and winners could not be checked. 1 redeal.",
			"unverified", []string{"bad-signature", "no-key"}, true, 1, "phones")
		addCase("This round FAILED the check. One of your tickets was left out of the draw.", "failed", []string{"bad-signature", "ticket-missing"}, true, 0, "phones")
	})
}
