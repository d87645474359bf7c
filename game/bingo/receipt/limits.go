package receipt

import (
	"encoding/json/jsontext"
	"fmt"
	"strconv"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

const maxCells = ticket.MaxDeck / 4 // of one ticket

// maxLengthByMember has the limit of each list, in elements, and of each name, in
// bytes. It has 0 for an object or an integer. Decoding checks the other members.
var maxLengthByMember = map[string]int{
	"record": 0, "draw": 0, "attestation": 0, "seen": 0, "pattern": 0, "ball": 0, "prize": 0, "numbers_in_row": 0, "jackpot_calls": 0,

	"prizes": bingo.MaxPrizes, "wins": bingo.MaxPrizes,
	"seats": wire.MaxSeats, "openings": wire.MaxSeats,
	"phones": dealing.MaxPhones, "nonces": dealing.MaxPhones,
	"reveals": MaxReveals, "refusals": MaxReveals,
	"numbers": maxCells, "masks": maxCells, "balls": ticket.MaxDeck,
	"tickets": wire.MaxSeats * bingo.MaxTickets, // the indexes of a win; validate limits the other lists of this name

	"table": wire.MaxNameBytes, "guest": wire.MaxNameBytes, "nick": wire.MaxNameBytes, "home_seat": wire.MaxNameBytes,
	"name": wire.MaxNameBytes, "award": wire.MaxNameBytes, "jackpot": wire.MaxNameBytes, "code": wire.MaxNameBytes, "digits": wire.MaxNameBytes,
}

// checkLimits reads the value of member from decoder, and returns an error if any
// part of it exceeds a limit. It runs before decoding, which allocates.
func checkLimits(decoder *jsontext.Decoder, member string) error {
	maxLength, isListed := maxLengthByMember[member]
	switch kind := decoder.PeekKind(); {
	case !isListed:
		return decoder.SkipValue()
	case kind == '{':
		return checkObjectLimits(decoder)
	case kind == '[':
		return checkListLimits(decoder, member, maxLength)
	case kind == '0':
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if _, err := strconv.ParseUint(string(value), 10, 32); err != nil {
			return fmt.Errorf("%s has the number %.24s, expected a 32-bit unsigned integer", member, string(value))
		}
		return nil
	}
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() == '"' && maxLength > 0 && len(token.String()) > maxLength {
		return fmt.Errorf("%s has a text of %d bytes, limit is %d", member, len(token.String()), maxLength)
	}
	return err
}

func checkObjectLimits(decoder *jsontext.Decoder) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if err := checkLimits(decoder, name.String()); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func checkListLimits(decoder *jsontext.Decoder, member string, maxLength int) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for count := 1; decoder.PeekKind() != ']'; count++ {
		if count > maxLength {
			return fmt.Errorf("%s is a list of more than %d elements", member, maxLength)
		}
		element := member
		if decoder.PeekKind() == '[' {
			element = "numbers" // the only list within a list
		}
		if err := checkLimits(decoder, element); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}
