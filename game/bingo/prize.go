package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Prize is a pattern and what the first tickets to complete it win.
type Prize struct {
	Pattern ticket.Pattern `cbor:"1,keyasint" json:"pattern"`
	Award   string         `cbor:"2,keyasint,omitempty" json:"award,omitempty"`
	// Jackpot is won too, if the prize is awarded within JackpotCalls. Both are set, or neither.
	Jackpot      string `cbor:"3,keyasint,omitempty" json:"jackpot,omitempty"`
	JackpotCalls int    `cbor:"4,keyasint,omitempty" json:"jackpot_calls,omitempty"`
}

// DefaultPrizes returns a style's prizes for a caller who chooses none.
func DefaultPrizes(style ticket.Style) []Prize {
	var prizes []Prize
	for _, pattern := range style.Patterns() {
		prizes = append(prizes, Prize{Pattern: pattern})
		if style != ticket.Ball90 {
			break
		}
	}
	return prizes
}

// CheckPrizes returns an error unless a round in format f can have these prizes.
func CheckPrizes(f ticket.Format, prizes []Prize) error {
	return checkPrizes(wire.CurrentProtocol, f, prizes)
}

func checkPrizes(protocol game.ProtocolVersion, f ticket.Format, prizes []Prize) error {
	if len(prizes) == 0 || len(prizes) > MaxPrizes {
		return fmt.Errorf("a round has 1 to %d prizes, not %d", MaxPrizes, len(prizes))
	}
	checkPattern := f.CheckPattern
	if protocol == wire.Protocol1 {
		checkPattern = f.CheckPatternLayout
	}
	for _, p := range prizes {
		if err := protocol.CheckName(p.Pattern.Name); err != nil {
			return fmt.Errorf("invalid pattern name %.32q: %w", p.Pattern.Name, err)
		}
		if err := protocol.CheckName(p.Award); p.Award != "" && err != nil {
			return fmt.Errorf("invalid prize name %.32q: %w", p.Award, err)
		}
		if err := checkPattern(p.Pattern); err != nil {
			return err
		}
		if err := p.checkJackpot(protocol, f); err != nil {
			return err
		}
	}
	return nil
}

func (p Prize) checkJackpot(protocol game.ProtocolVersion, f ticket.Format) error {
	if p.Jackpot == "" && p.JackpotCalls == 0 {
		return nil
	}
	if protocol == wire.Protocol1 {
		return fmt.Errorf("the jackpot %.32q needs protocol 2", p.Jackpot)
	}
	if p.JackpotCalls < 1 || p.JackpotCalls > f.Deck {
		return fmt.Errorf("the jackpot is for a win within %d calls, expected 1 to %d", p.JackpotCalls, f.Deck)
	}
	if err := protocol.CheckName(p.Jackpot); err != nil {
		return fmt.Errorf("invalid jackpot name: %w", err)
	}
	return nil
}

// newAgenda returns the agenda of a deal for prizes or, if isEnd, of the end of the table.
func newAgenda(prizes []Prize, isEnd bool) dealing.Agenda {
	return dealing.Agenda{Params: wire.Encode(prizes), IsEnd: isEnd}
}

// decodePrizes returns the prizes of a ballot.
func decodePrizes(ballot *dealing.Ballot) []Prize {
	prizes, _ := wire.Decode[[]Prize](ballot.Params) // ValidateAgenda has accepted them
	return prizes
}
