package receipt

import (
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/gtank/ristretto255"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// cardBytes is the size of one ciphertext.
const cardBytes = 64

var refusalReasons = []FindingKind{NonceAskedTwice, TooManyRedeals}

// validate returns an error if the round is malformed. [Parse] has checked the types and the limits.
func (r *Round) validate() error {
	if r.decodeErr != nil {
		return r.decodeErr
	}
	for _, refusal := range r.Refusals {
		if !slices.Contains(refusalReasons, refusal.Reason) {
			return fmt.Errorf("a refusal has the reason %.32q, expected one of %q", refusal.Reason, refusalReasons)
		}
	}
	ticketCount := len(r.Seen.Tickets)
	if a := r.Attestation; a != nil {
		if len(a.Signature) != 0 && len(a.Signature) != ed25519.SignatureSize {
			return fmt.Errorf("the signature has %d bytes, expected %d", len(a.Signature), ed25519.SignatureSize)
		}
		ticketCount = max(ticketCount, len(a.Tickets))
	}
	if ticketCount > bingo.MaxTickets {
		return fmt.Errorf("the guest has %d tickets, limit is %d", ticketCount, bingo.MaxTickets)
	}
	statement := &r.Record.Statement
	if statement.SeriesID != r.SeriesID || statement.Round != r.Number {
		return fmt.Errorf("the record is of round %d of series %.16s, expected round %d of %.16s", statement.Round, statement.SeriesID, r.Number, r.SeriesID)
	}
	if err := validateStatement(statement); err != nil {
		return err
	}
	return validateRecord(r.Record)
}

func validateStatement(s *bingo.DrawStatement) error {
	if err := s.Format.Validate(); err != nil {
		return err
	}
	switch {
	case s.Method != dealing.CutByPhones && s.Method != dealing.CutByDice:
		return fmt.Errorf("the method is %.32q, expected phones or dice", s.Method)
	case len(s.EncryptedCards) != cardBytes*s.Format.Deck:
		return fmt.Errorf("the cards have %d bytes, expected %d", len(s.EncryptedCards), cardBytes*s.Format.Deck)
	case len(s.Prizes) == 0 || len(s.Dealers) == 0:
		return fmt.Errorf("the statement has %d prizes and %d seats, expected at least 1 of each", len(s.Prizes), len(s.Dealers))
	}
	return nil
}

// validateRecord returns an error unless the parts of record have the sizes that its statement gives.
func validateRecord(record *bingo.DrawRecord) error {
	s := &record.Statement
	if s.Method == dealing.CutByDice {
		if err := dealing.CheckCutDigits(record.Digits); err != nil {
			return err
		}
	} else if record.Digits != "" {
		return fmt.Errorf("the record has the digits %.70q, expected none in a cut by phones", record.Digits)
	}
	if record.SecretKey != nil {
		if _, err := ristretto255.NewScalar().SetCanonicalBytes(record.SecretKey[:]); err != nil {
			return fmt.Errorf("the secret is %s, expected a scalar below the group order", record.SecretKey)
		}
	}
	if len(record.Openings) != len(s.Dealers) || len(record.Wins) != len(s.Prizes) {
		return fmt.Errorf("the record has %d openings and %d wins, expected %d and %d", len(record.Openings), len(record.Wins), len(s.Dealers), len(s.Prizes))
	}
	for index, opening := range record.Openings {
		if len(opening.Tickets) > bingo.MaxTickets {
			return fmt.Errorf("opening %d has %d tickets, limit is %d", index+1, len(opening.Tickets), bingo.MaxTickets)
		}
		if dealer := s.Dealers[index]; len(opening.Tickets) != dealer.TicketCount || len(opening.Nonces) != len(dealer.Phones) {
			return fmt.Errorf("opening %d has %d tickets and %d nonces, expected %d and %d", index+1, len(opening.Tickets), len(opening.Nonces), dealer.TicketCount, len(dealer.Phones))
		}
	}
	return nil
}
