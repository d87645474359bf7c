package receipttest

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A Tampering is a named change to an honest round.
type Tampering struct {
	Name string
	// Finding is one that the check must report, possibly among others, or "" if the round still verifies.
	Finding  receipt.FindingKind
	IsSigned bool // whether Finding is signed

	method        dealing.CutMethod // that it needs, if any
	editDeal      func(*builder)    // before the commitments
	editCommitted func(*builder)    // before the draw
	editRecord    func(*builder)    // before the seat signs
	editRound     func(*builder)    // after the seat has signed
	path          string            // of a JSON value to replace, such as "record.balls.0"
	value         any
}

// EncodeRound returns the JSON of the round of options, with t applied. The zero Tampering changes nothing.
func (t Tampering) EncodeRound(options Options) jsontext.Value {
	if t.method != dealing.NoCut {
		options.Method = t.method
	}
	encoded := must.Get(json.Marshal(build(options, t).Round))
	if t.path == "" {
		return encoded
	}
	var root any
	must.Get(0, json.Unmarshal(encoded, &root))
	return must.Get(json.Marshal(replaceValue(root, strings.Split(t.path, "."), t.value), json.Deterministic(true)))
}

// EncodeReceipt returns the receipt file of [Guest] that holds the encoded rounds.
func EncodeReceipt(rounds ...jsontext.Value) []byte {
	return must.Get(json.Marshal(map[string]any{"tombola_receipt": receipt.Version, "table": "friday", "guest": Guest, "rounds": rounds}, json.Deterministic(true)))
}

func replaceValue(parent any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, isList := parent.([]any); isList {
		index := must.Get(strconv.Atoi(path[0]))
		list[index] = replaceValue(list[index], path[1:], value)
		return list
	}
	object := parent.(map[string]any)
	object[path[0]] = replaceValue(object[path[0]], path[1:], value)
	return object
}

// ListTamperings returns at least one tampering for each kind of finding, and some that change no status.
func ListTamperings() []Tampering {
	return slices.Concat(listHarmlessChanges(), listSignedTamperings(), listUnsignedTamperings(), listMalformations())
}

func listHarmlessChanges() []Tampering {
	return []Tampering{
		{Name: "nothing"},
		{Name: "the phone slept", editRound: func(b *builder) { b.Seen, b.Reveals = receipt.Seen{}, nil }},
		{Name: "the phone slept after its cut", editRound: func(b *builder) { b.Seen = receipt.Seen{} }},
		{Name: "the phone saw one ball", editRound: func(b *builder) { b.Seen.Balls, b.Seen.Wins = b.Seen.Balls[:1], nil }},
		{Name: "a redeal", editRound: func(b *builder) {
			b.Reveals = slices.Insert(b.Reveals, 0, receipt.Reveal{Digest: b.newHash(), Nonce: new(b.newHash())})
		}},
		{Name: "the phone's nonce is left out", method: dealing.CutByPhones, editRound: func(b *builder) { b.Reveals[0].Nonce = new(b.newHash()) }},
		{Name: "no ticket", editDeal: func(b *builder) {
			b.guestTickets = nil
			for seat := range b.Record.Openings {
				b.Record.Openings[seat].Tickets = nil
			}
		}},
		{Name: "an unknown member", path: "record.note", value: strings.Repeat("long ", 100)},
		{Name: "null refusals", path: "refusals"},
	}
}

// listSignedTamperings returns those of a seat that signs what it has changed.
func listSignedTamperings() []Tampering {
	tamperings := []Tampering{
		{Name: "another cut", Finding: receipt.OpeningMismatch, editCommitted: func(b *builder) { b.Record.Openings[b.SeatCount-1].Cut[0] ^= 1 }},
		{Name: "another nonce", Finding: receipt.OpeningMismatch, method: dealing.CutByPhones, editCommitted: func(b *builder) { b.Record.Openings[0].Nonces[0][0] ^= 1 }},
		{Name: "a ticket changes hands", Finding: receipt.OpeningMismatch, editRecord: func(b *builder) { b.Record.Openings[0].Tickets[0].Guest = "a friend" }},
		{Name: "a ticket of one number", Finding: receipt.InvalidTicket, editDeal: func(b *builder) { b.addTicket(slices.Repeat(ticket.Ticket{1}, b.Format.Cells())) }},
		{Name: "a short ticket", Finding: receipt.InvalidTicket, editDeal: func(b *builder) { b.addTicket(b.guestTickets[0][1:]) }},
		{Name: "a number outside the deck", Finding: receipt.InvalidTicket, editRecord: func(b *builder) { b.Record.Openings[0].Tickets[0].Numbers[0] = 1<<32 - 1 }},
		{Name: "a false full house", Finding: receipt.UnfairPattern, editDeal: func(b *builder) {
			b.statement.Prizes[0].Pattern = ticket.Pattern{Name: "Full  HOUSE", Masks: []ticket.Mask{1<<9 - 1}}
		}},
		{Name: "a mask outside the ticket", Finding: receipt.UnfairPattern, editDeal: func(b *builder) {
			b.statement.Prizes[0].Pattern = ticket.Pattern{Name: "ours", Masks: []ticket.Mask{1 << 31}}
		}},
		{Name: "the guest's ticket is another's", Finding: receipt.TicketMissing, editDeal: func(b *builder) { b.giveTicketsTo("a friend") }},
		{Name: "another secret", Finding: receipt.KeyMismatch, editRecord: func(b *builder) { b.Record.SecretKey = new(game.Hash(b.newScalar().Bytes())) }},
		{Name: "a repeated number", Finding: receipt.NotPermutation, editDeal: func(b *builder) { b.cardNumbers[0] = b.cardNumbers[1] }},
		{Name: "a card outside the deck", Finding: receipt.NotPermutation, editDeal: func(b *builder) { b.cardNumbers[0] = b.Format.Deck + 1 }},
		{Name: "a card that is no point", Finding: receipt.NotPermutation, editCommitted: func(b *builder) { b.statement.EncryptedCards[0] |= 1 }},
		{Name: "swapped balls", Finding: receipt.WrongBall, editRecord: func(b *builder) { slices.Reverse(b.Record.Balls[:2]) }},
		{Name: "more balls than the deck", Finding: receipt.WrongBall, editRecord: func(b *builder) {
			b.Record.Balls = append(must.Get(receipt.ComputeBalls(b.Record)), 1)
		}},
		{Name: "a false winner", Finding: receipt.WrongWinner, editRecord: func(b *builder) { b.Record.Wins[0].Tickets = []int{b.Record.Wins[0].Tickets[0] + 1} }},
		{Name: "a late win", Finding: receipt.WrongWinner, editRecord: func(b *builder) { b.Record.Wins[0].Ball++ }},
		{Name: "an open prize", Finding: receipt.WrongWinner, editRecord: func(b *builder) { b.Record.Wins[0] = bingo.Win{} }},
		{Name: "the last ball is left out", Finding: receipt.WrongWinner, editRecord: func(b *builder) { b.Record.Balls = b.Record.Balls[:len(b.Record.Balls)-1] }},
	}
	for index := range tamperings {
		tamperings[index].IsSigned = true
	}
	return tamperings
}

func (b *builder) addTicket(numbers ticket.Ticket) {
	b.Record.Openings[0].Tickets = append(b.Record.Openings[0].Tickets, bingo.OwnedTicket{Guest: "a friend", Numbers: numbers})
}

// giveTicketsTo makes guest the holder of the first seat's tickets.
func (b *builder) giveTicketsTo(guest string) {
	for index := range b.Record.Openings[0].Tickets {
		b.Record.Openings[0].Tickets[index].Guest = guest
	}
}

// listUnsignedTamperings returns those that a guest could have made up.
func listUnsignedTamperings() []Tampering {
	refuse := func(reason receipt.FindingKind) func(*builder) {
		return func(b *builder) { b.Refusals = []receipt.Refusal{{Digest: b.newHash(), Reason: reason}} }
	}
	return []Tampering{
		{Name: "a nonce is asked for twice", Finding: receipt.NonceAskedTwice, editRound: refuse(receipt.NonceAskedTwice)},
		{Name: "too many redeals", Finding: receipt.TooManyRedeals, editRound: refuse(receipt.TooManyRedeals)},
		{Name: "no record", Finding: receipt.NoRecord, editRound: func(b *builder) { b.Record, b.Attestation = nil, nil }},
		{Name: "no key", Finding: receipt.NoKey, editRecord: func(b *builder) { b.Record.SecretKey = nil }},
		{Name: "no attestation", Finding: receipt.BadSignature, editRound: func(b *builder) { b.Attestation = nil }},
		{Name: "an empty signature", Finding: receipt.BadSignature, editRound: func(b *builder) { b.Attestation.Signature = nil }},
		{Name: "an altered signature", Finding: receipt.BadSignature, editRound: func(b *builder) { b.Attestation.Signature[3] ^= 1 }},
		{Name: "another signer", Finding: receipt.BadSignature, editRound: func(b *builder) { b.Attestation.SeatID = game.Hash(game.Secret{1}.ID()) }},
		{Name: "the guest removes the key", Finding: receipt.BadSignature, editRound: func(b *builder) { b.Record.SecretKey = nil }},
		{Name: "the guest edits the balls", Finding: receipt.WrongBall, editRound: func(b *builder) { slices.Reverse(b.Record.Balls[:2]) }},
		{Name: "the guest edits a win", Finding: receipt.WrongWinner, editRound: func(b *builder) { b.Record.Wins[0].Ball++ }},
		{Name: "the guest takes another name", Finding: receipt.TicketMissing, editRound: func(b *builder) { b.Attestation.Guest = "nobody" }},
		{Name: "an unattested ticket is left out", Finding: receipt.TicketMissing, editRound: func(b *builder) { b.Seen.Tickets[0] = ticket.Ticket{1} }},
		{Name: "a ticket is left out, with no attestation", Finding: receipt.TicketMissing, editRound: func(b *builder) { b.Seen.Tickets[0], b.Attestation = ticket.Ticket{1}, nil }},
		{Name: "another code is shown", Finding: receipt.DrawChanged, editRound: func(b *builder) { b.Seen.Code = bingo.FormatDrawCode(b.newHash()) }},
		{Name: "a second set of tickets has the guest's name", Finding: receipt.TicketsUnbound, editDeal: func(b *builder) {
			b.Record.Openings[0].Tickets = append(b.Record.Openings[0].Tickets, bingo.OwnedTicket{Guest: Guest, Numbers: b.Format.Generate(b.newHash(), 1)[0]})
		}},
		{Name: "the phone's commitment has another name", Finding: receipt.TicketsUnbound, method: dealing.CutByPhones, editDeal: func(b *builder) {
			b.statement.Dealers[0].Phones[0].Guest += "."
		}},
		{Name: "balls are shown without the digits", Finding: receipt.DrawChanged, method: dealing.CutByDice, editRound: func(b *builder) { b.Seen.Digits = "" }},
		{Name: "other digits are shown", Finding: receipt.DrawChanged, editRound: func(b *builder) { b.Seen.Digits += "1" }},
		{Name: "another jackpot is shown", Finding: receipt.PrizesChanged, editRound: func(b *builder) { b.Seen.Prizes[0].JackpotCalls++ }},
		{Name: "another award is shown", Finding: receipt.PrizesChanged, editRound: func(b *builder) { b.Seen.Prizes[0].Award = "a car" }},
		{Name: "another ball is shown", Finding: receipt.WrongBall, editRound: func(b *builder) { b.Seen.Balls[0] = b.Seen.Balls[1] }},
		{Name: "another winner is shown", Finding: receipt.WrongWinner, editRound: func(b *builder) { b.Seen.Wins[0].Tickets = nil }},
		{Name: "a win of no prize is shown", Finding: receipt.WrongWinner, editRound: func(b *builder) { b.Seen.Wins[0].PrizeIndex = bingo.MaxPrizes }},
	}
}

func listMalformations() []Tampering {
	zeroHash := game.Hash{}.String()
	tamperings := []Tampering{
		{Name: "another series", path: "series", value: zeroHash},
		{Name: "another round", path: "round", value: 0},
		{Name: "a round as text", path: "round", value: "1"},
		{Name: "a record as text", path: "record", value: "record"},
		{Name: "a record as a list", path: "record", value: []any{}},
		{Name: "no statement", path: "record.draw"},
		{Name: "unknown rules", path: "record.draw.format.rules", value: "80"},
		{Name: "a huge deck", path: "record.draw.format.deck", value: 1<<32 - 1},
		{Name: "an unknown method", path: "record.draw.method", value: "none"},
		{Name: "a short hash", path: "record.draw.begin", value: zeroHash[1:]},
		{Name: "a hash that is not hexadecimal", path: "record.draw.key", value: strings.Repeat("z", 64)},
		{Name: "too few cards", path: "record.draw.cards", value: "AAAA"},
		{Name: "cards that are not base64", path: "record.draw.cards", value: "!"},
		{Name: "no prize", path: "record.draw.prizes"},
		{Name: "nine prizes", path: "record.draw.prizes", value: make([]bingo.Prize, bingo.MaxPrizes+1)},
		{Name: "no seat", path: "record.draw.seats"},
		{Name: "a long nick", path: "record.draw.seats.0.nick", value: strings.Repeat("é", 65)},
		{Name: "another ticket count", path: "record.draw.seats.0.tickets", value: 0},
		{Name: "no opening", path: "record.openings"},
		{Name: "a nonce is missing", method: dealing.CutByPhones, path: "record.openings.0.nonces"},
		{Name: "a negative number", path: "record.openings.0.tickets.0.numbers.0", value: -1},
		{Name: "a ticket of 251 cells", path: "record.openings.0.tickets.0.numbers", value: make([]int, 251)},
		{Name: "a fractional ball", path: "record.balls.0", value: 1.5},
		{Name: "a ball of 33 bits", path: "record.balls.0", value: 1 << 32},
		{Name: "1,001 balls", path: "record.balls", value: make([]int, ticket.MaxDeck+1)},
		{Name: "no win", path: "record.wins"},
		{Name: "seven digits", method: dealing.CutByDice, path: "record.digits", value: "1234567"},
		{Name: "digits beside phones", method: dealing.CutByPhones, path: "record.digits", value: "12345678"},
		{Name: "a secret above the group order", path: "record.secret", value: strings.Repeat("f", 64)},
		{Name: "a short signature", path: "attestation.signature", value: "AAAA"},
		{Name: "2,001 attested tickets", path: "attestation.tickets", value: make([][]int, bingo.MaxTickets+1)},
		{Name: "a seen ticket of 251 cells", path: "seen.tickets.0", value: make([]int, 251)},
		{Name: "seen balls as text", path: "seen.balls", value: "1 2 3"},
		{Name: "an unknown refusal", path: "refusals", value: []receipt.Refusal{{Reason: receipt.WrongBall}}},
	}
	for index := range tamperings {
		tamperings[index].Finding = receipt.Malformed
	}
	return tamperings
}
