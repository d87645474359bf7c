package receipt

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A checker holds the state of [CheckRound].
type checker struct {
	*Round
	result  Result
	tickets []bingo.OwnedTicket // of all the openings
}

// CheckRound checks one round of a receipt.
func CheckRound(round *Round) Result {
	c := checker{Round: round, result: Result{Status: Verified, Findings: []Finding{}, RedealCount: len(round.Reveals)}}
	for _, reason := range refusalReasons {
		if index := slices.IndexFunc(c.Refusals, func(r Refusal) bool { return r.Reason == reason }); index >= 0 {
			c.result.addFinding(reason, false, "the phone refused to cut the deck "+bingo.FormatDrawCode(c.Refusals[index].Digest))
		}
	}
	if round.Record == nil && round.decodeErr == nil {
		c.result.addFinding(NoRecord, false, "the phone got no draw record")
	} else if err := round.validate(); err != nil {
		c.result.addFinding(Malformed, false, err.Error())
	} else {
		c.checkRecord()
	}
	return c.result
}

// report adds a finding of that kind if either error is set. recordErr follows from
// the record and the attestation alone, and seenErr from what the phone wrote.
func (c *checker) report(kind FindingKind, recordErr, seenErr error) {
	if recordErr != nil {
		c.result.addFinding(kind, c.result.IsAttested, recordErr.Error())
	} else if seenErr != nil {
		c.result.addFinding(kind, false, seenErr.Error())
	}
}

// checkRecord checks a well-formed record.
func (c *checker) checkRecord() {
	record, statement := c.Record, &c.Record.Statement
	digest, commitments := statement.ComputeDigest(), computeCommitments(record)
	c.tickets = ListTickets(record)
	ownPhones := c.listOwnPhones(digest)
	hasStoredDeck := slices.ContainsFunc(c.Reveals, func(r Reveal) bool { return r.Digest == digest })
	c.result.Code, c.result.HasCut = bingo.FormatDrawCode(digest), len(ownPhones) > 0 || (statement.Method == dealing.CutByDice && hasStoredDeck)
	c.result.IsUnshown = len(ownPhones) > 0 && len(c.Seen.Balls) == 0 && len(record.Balls) > 0

	switch {
	case c.Attestation == nil:
		c.result.addFinding(BadSignature, false, "no seat has signed the record")
	case !c.Attestation.verifySignature(hashRecord(record, digest, commitments)):
		c.result.addFinding(BadSignature, false, "the signature does not match the record, the guest and the tickets")
	default:
		c.result.IsAttested = true
	}
	c.report(OpeningMismatch, checkOpenings(record, commitments), nil)
	c.report(InvalidTicket, c.checkTicketsLegal(), nil)
	c.report(UnfairPattern, checkPatterns(statement), nil)
	c.checkGuestTickets()
	c.report(TicketsUnbound, nil, c.checkTicketsBound(ownPhones))
	c.report(DrawChanged, nil, c.checkSeenDraw())
	if len(c.Seen.Prizes) > 0 && !bytes.Equal(wire.Encode(c.Seen.Prizes), wire.Encode(statement.Prizes)) {
		c.result.addFinding(PrizesChanged, false, "the phone showed other prizes than those of the record")
	}

	if record.SecretKey == nil {
		c.result.addFinding(NoKey, false, "the record has no deck key, so its balls cannot be checked")
		return
	}
	balls, err := ComputeBalls(record)
	if errors.Is(err, deck.ErrKeyMismatch) {
		c.report(KeyMismatch, err, nil)
		return
	}
	if err != nil {
		c.report(NotPermutation, err, nil)
		return
	}
	for _, reveal := range c.Reveals {
		if reveal.Digest == digest {
			c.result.RedealCount--
		}
	}
	c.report(WrongBall, checkBalls("the record has", record.Balls, balls), checkBalls("the phone showed", c.Seen.Balls, balls))
	if !c.result.HasFinding(InvalidTicket) && !c.result.HasFinding(UnfairPattern) {
		wins, ballCount := ComputeWins(statement.Prizes, c.tickets, balls)
		c.report(WrongWinner, checkRecordWins(record, wins, ballCount), checkSeenWins(c.Seen.Wins, wins))
	}
}

// listOwnPhones returns the statement's phones whose nonces the guest revealed for digest.
func (c *checker) listOwnPhones(digest game.Hash) (phones []dealing.Phone) {
	isOwn := map[game.Hash]bool{}
	for _, reveal := range c.Reveals {
		if reveal.Digest == digest && reveal.Nonce != nil {
			isOwn[bingo.HashNonce(*reveal.Nonce)] = true
		}
	}
	for _, dealer := range c.Record.Statement.Dealers {
		for _, phone := range dealer.Phones {
			if isOwn[phone.Commitment] {
				phones = append(phones, phone)
			}
		}
	}
	return phones
}

// checkTicketsBound returns an error if the host could have chosen the attested guest's tickets after the cut.
func (c *checker) checkTicketsBound(ownPhones []dealing.Phone) error {
	if c.Attestation == nil {
		return nil
	}
	guest, givenLists := c.Attestation.Guest, [][]ticket.Ticket{c.Attestation.Tickets}
	if len(c.Seen.Tickets) > 0 {
		givenLists = append(givenLists, c.Seen.Tickets)
	}
	for _, given := range givenLists {
		isGiven := map[string]bool{}
		for _, numbers := range given {
			isGiven[string(wire.Encode(numbers))] = true
		}
		for index, owned := range c.tickets {
			if owned.Guest == guest && !isGiven[string(wire.Encode(owned.Numbers))] {
				return fmt.Errorf("ticket %d has the name %q too, and the guest was not given it", index+1, guest)
			}
		}
	}
	for _, phone := range ownPhones {
		if phone.Guest != guest {
			return fmt.Errorf("the phone's commitment has the name %q, and the tickets have %q", phone.Guest, guest)
		}
	}
	return nil
}

func checkOpenings(record *bingo.DrawRecord, commitments []game.Hash) error {
	for seatIndex, dealer := range record.Statement.Dealers {
		if commitments[seatIndex] != dealer.Commitment {
			return fmt.Errorf("the cut and tickets of seat %q do not match its commitment", dealer.Nick)
		}
		for index, phone := range dealer.Phones {
			if bingo.HashNonce(record.Openings[seatIndex].Nonces[index]) != phone.Commitment {
				return fmt.Errorf("the nonce of guest %q does not match the phone's commitment", phone.Guest)
			}
		}
	}
	return nil
}

func (c *checker) checkTicketsLegal() error {
	for index, owned := range c.tickets {
		if err := c.Record.Statement.Format.Check(owned.Numbers); err != nil {
			return fmt.Errorf("ticket %d: %w", index+1, err)
		}
	}
	return nil
}

func checkPatterns(statement *bingo.DrawStatement) error {
	for index, prize := range statement.Prizes {
		if err := statement.Format.CheckPattern(prize.Pattern); err != nil {
			return fmt.Errorf("prize %d: %w", index+1, err)
		}
	}
	return nil
}

// checkGuestTickets looks for the attested and the seen tickets among the attested
// guest's. Without an attestation it looks among all, so that omitting one hides nothing.
func (c *checker) checkGuestTickets() {
	isOpened := map[string]bool{}
	for _, owned := range c.tickets {
		if c.Attestation == nil || owned.Guest == c.Attestation.Guest {
			isOpened[string(wire.Encode(owned.Numbers))] = true
		}
	}
	checkOpened := func(source string, tickets []ticket.Ticket) error {
		if index := slices.IndexFunc(tickets, func(t ticket.Ticket) bool { return !isOpened[string(wire.Encode(t))] }); index >= 0 {
			return fmt.Errorf("ticket %d of the %d that %s was not dealt to the guest", index+1, len(tickets), source)
		}
		return nil
	}
	var attestedErr error
	if c.Attestation != nil {
		attestedErr = checkOpened("the attestation lists", c.Attestation.Tickets)
	}
	c.report(TicketMissing, attestedErr, checkOpened("the phone showed", c.Seen.Tickets))
}

func (c *checker) checkSeenDraw() error {
	if c.Seen.Code != "" && c.Seen.Code != c.result.Code {
		return fmt.Errorf("the phone showed the code %q, and the record's is %s", c.Seen.Code, c.result.Code)
	}
	if (c.Seen.Digits != "" || len(c.Seen.Balls) > 0) && c.Seen.Digits != c.Record.Digits {
		return fmt.Errorf("the phone showed the digits %q, and the record's are %q", c.Seen.Digits, c.Record.Digits)
	}
	return nil
}

// checkBalls returns an error unless balls is a prefix of expected.
func checkBalls(source string, balls, expected []int) error {
	if len(balls) > len(expected) {
		return fmt.Errorf("%s %d balls, and the deck has %d", source, len(balls), len(expected))
	}
	for index, number := range balls {
		if number != expected[index] {
			return fmt.Errorf("%s ball %d on call %d, and the deck gives %d", source, number, index+1, expected[index])
		}
	}
	return nil
}

func checkRecordWins(record *bingo.DrawRecord, expected []bingo.Win, expectedBallCount int) error {
	for prizeIndex, win := range record.Wins {
		if err := checkWin("the record has", SeenWin{prizeIndex, win}, expected); err != nil {
			return err
		}
	}
	if len(record.Balls) != expectedBallCount {
		return fmt.Errorf("the record has %d balls, and the last prize is won on call %d", len(record.Balls), expectedBallCount)
	}
	return nil
}

func checkSeenWins(wins []SeenWin, expected []bingo.Win) error {
	for _, win := range wins {
		if err := checkWin("the phone showed", win, expected); err != nil {
			return err
		}
	}
	return nil
}

func checkWin(source string, win SeenWin, expectedWins []bingo.Win) error {
	if win.PrizeIndex < 0 || win.PrizeIndex >= len(expectedWins) {
		return fmt.Errorf("%s a win of prize %d, and the round has %d prizes", source, win.PrizeIndex+1, len(expectedWins))
	}
	if expected := expectedWins[win.PrizeIndex]; win.Ball != expected.Ball || !slices.Equal(win.Tickets, expected.Tickets) {
		return fmt.Errorf("%s prize %d won %s, and the deck gives it %s", source, win.PrizeIndex+1, describeWin(win.Win), describeWin(expected))
	}
	return nil
}

// describeWin numbers tickets from 1, and lists the first few.
func describeWin(win bingo.Win) string {
	const maxListed = 5
	text := fmt.Sprintf("on call %d by ticket", win.Ball)
	if len(win.Tickets) == 0 {
		return fmt.Sprintf("on call %d by no ticket", win.Ball)
	}
	for position, index := range win.Tickets {
		if position == maxListed {
			return fmt.Sprintf("%s and %d more", text, len(win.Tickets)-maxListed)
		}
		if position > 0 {
			text += ","
		}
		text += fmt.Sprintf(" %d", index+1)
	}
	return text
}
