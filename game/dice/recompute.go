package dice

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// A Step is one intermediate value between a bet's nonce and its payout.
type Step struct {
	Name  string `json:"name"`
	How   string `json:"how"`
	Value string `json:"value"`
}

// QueryBetSteps returns the query that recomputes the bet with index betIndex,
// from 1, of seat, from 0.
func QueryBetSteps(seat, betIndex int) game.Query[[]Step] {
	return func(t *game.Table) ([]Step, error) {
		g, ok := t.Rules().(*Game)
		switch {
		case !ok:
			return nil, fmt.Errorf("table %s plays %s, expected %s", t.Charter().Name, t.Charter().Game, Name)
		case !t.HasRoster():
			return nil, errors.New("the table has not begun")
		}
		return g.recomputeBet(seat, betIndex)
	}
}

// recomputeBet recomputes bet n of seat from its messages, and returns each step.
func (g *Game) recomputeBet(seat, n int) ([]Step, error) {
	if seat < 0 || !g.playerSeats().Has(seat) {
		return nil, fmt.Errorf("seat %d is not a player's, and has no bets", seat+1)
	}
	for b, r := range g.getOrAddChannel(seat).walkHolderBetsBackward {
		if r.Index == n {
			return b.previous.channel.recomputeSteps(b, r.Forfeit)
		}
	}
	return nil, fmt.Errorf("%s has no decided bet %d", g.nick(seat), n)
}

func (channel *playerChannel) recomputeSteps(b *bet, forfeit Forfeit) ([]Step, error) {
	table, player, key, pays := channel.digestScope(), channel.table.Seats()[channel.seat].ID, b.previous.key, &channel.settings.Pays
	digest := b.Digest(table, player, uint64(b.number()))
	scopeName := "table"
	if channel.previous != nil {
		scopeName = "roster"
	}
	steps := []Step{
		{"Key", "The house fixed this RSA modulus before any bet, and proved that it gives a digest only one signature.", hex.EncodeToString(key.Modulus())},
		{"Nonce", "The player's secret until the bet was placed, so the house could not foresee the result.", b.Nonce.String()},
		{"Digest", fmt.Sprintf("SHA-256 over %s %s, player %x, bet %d, %q, stake %d and the nonce.", scopeName, table, player, b.number(), b.Wager, b.Stake), hex.EncodeToString(digest[:])},
	}
	largest := Step{"Payout", "A forfeit pays the most that the bet could have won.", fmt.Sprint(pays.MaxPayout(b.wager, b.Stake))}
	switch forfeit {
	case Withheld:
		return append(steps, Step{"Signature", "Most witnesses certify that the house did not answer in time.", "withheld"}, largest), nil
	case Forged:
		return append(steps, Step{"Signature", "The house sent bytes that are not the key's signature of the digest.", "false"}, largest), nil
	}
	seed, err := key.Verify(digest, b.answer.Body)
	if err != nil {
		return nil, err
	}
	steps = append(steps,
		Step{"Signature", "The house's only possible answer, which the player could not foresee. It verifies (PKCS #1 v1.5).", hex.EncodeToString(b.answer.Body)},
		Step{"Seed", "SHA-256 of the signature's 256 bytes.", hex.EncodeToString(seed[:])})
	r, generator := pays.Range(b.wager.Game), signidice.New(seed)
	var draws []int
	for i := range r.Count {
		d := generator.Draw(r.From, r.To)
		how := fmt.Sprintf("SHA-256 of the reversed seed and counter %d is %s. Take it modulo %d", i, new(big.Int).SetBytes(d.Hash[:]), r.To-r.From)
		if r.From > 0 {
			how += fmt.Sprint(" and add ", r.From)
		}
		steps = append(steps, Step{fmt.Sprint("Draw ", i+1), how + ".", fmt.Sprint(d.Value)})
		draws = append(draws, int(d.Value))
	}
	result := pays.ComputeResult(b.wager, b.Stake, draws)
	return append(steps,
		Step{"Outcome", outcomeDescriptions[b.wager.Game], result.Outcome},
		Step{"Payout", fmt.Sprintf("What %d on %s then pays by the charter's table, the stake included.", b.Stake, b.Wager), fmt.Sprint(result.Payout)}), nil
}

var outcomeDescriptions = map[wager.Game]string{
	wager.Dice:     "The draw is the roll.",
	wager.Roulette: "The draw is the pocket.",
	wager.Slots:    "Each draw is a stop on a reel, counted from 0 down the pay table.",
}
