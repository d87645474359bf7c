// Package cheat makes a seat misbehave, to show and to test that it is caught.
// A cheat wraps an honest player's outbox and tampers with what it sends, so
// the honest code has no branch for it. A [Host] does the same to what guests see.
package cheat

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Kind is a way to misbehave. One that leaves evidence has the name of the
// [game.ViolationKind] for which it is convicted.
type Kind string

// The kinds that every game has.
const (
	Equivocate      = Kind(game.Equivocation)
	Silent     Kind = "silent"
)

// A tamperFunc returns the messages to send instead of d.
type tamperFunc func(c *cheater, d game.UnsignedMessage) []game.UnsignedMessage

var tamperFuncsByGame = map[string]map[Kind]tamperFunc{
	bingo.Name: bingoTamperFuncs,
	chess.Name: chessTamperFuncs,
	dice.Name:  diceTamperFuncs,
}

// RequiresCaller reports whether only a caller can use kind k.
func RequiresCaller(k Kind) bool { return k == Signature || k == Withhold }

// Kinds lists the ways to cheat the other seats at a game.
func Kinds(gameName string) []Kind { return slices.Sorted(maps.Keys(tamperFuncsByGame[gameName])) }

// listAllKinds adds the ways to cheat guests to [Kinds].
func listAllKinds(gameName string) []Kind {
	if gameName == bingo.Name {
		return append(Kinds(gameName), hostKinds...)
	}
	return Kinds(gameName)
}

// Usage lists the ways to cheat, game by game.
func Usage() string {
	var games []string
	for _, name := range slices.Sorted(maps.Keys(tamperFuncsByGame)) {
		games = append(games, fmt.Sprintf("at %s %s", name, strings.Trim(strings.ReplaceAll(fmt.Sprint(listAllKinds(name)), " ", ", "), "[]")))
	}
	return strings.Join(games, "; ")
}

// CheckKind returns an error unless kind is a cheat for gameName, or for any
// game if gameName is empty.
func CheckKind(kind Kind, gameName string) error {
	var known []string
	for name := range tamperFuncsByGame {
		for _, k := range listAllKinds(name) {
			if gameName == "" || gameName == name {
				known = append(known, string(k))
			}
		}
	}
	if !slices.Contains(known, string(kind)) {
		slices.Sort(known)
		return fmt.Errorf("there is no cheat %q here; choose from %s", kind, strings.Join(slices.Compact(known), ", "))
	}
	return nil
}

// Wrap returns a wrapper that makes a seat cheat, in each round with the given
// probability. It is deterministic for a seed, also across restarts.
func Wrap(kind Kind, probability float64, seed game.Secret) game.OutboxMiddleware {
	return func(t *game.Table, seat int, honest game.Outbox) game.Outbox {
		tamper := tamperFuncsByGame[t.Charter().Game][kind]
		if kind == Redeal && t.Charter().Game == bingo.Name {
			tamper = dropFirstCutDeal
		}
		if tamper == nil {
			return honest
		}
		return &cheater{table: t, seat: seat, honest: honest, tamper: tamper, schedule: schedule{probability, seed}, counts: map[uint32]int{}}
	}
}

type cheater struct {
	table  *game.Table
	seat   int
	honest game.Outbox
	tamper tamperFunc
	schedule
	counts map[uint32]int // a counter for the tamperFunc, by round
}

func (c *cheater) Send(message game.UnsignedMessage) {
	messages := []game.UnsignedMessage{message}
	round := message.Round
	if round == 0 {
		round = uint32(c.table.Rules().LastRound())
	}
	if c.isCheatingRound(round) {
		messages = c.tamper(c, message)
	}
	for _, message := range messages {
		c.honest.Send(message)
	}
}

// A schedule selects the rounds in which a seat cheats.
type schedule struct {
	probability float64
	seed        game.Secret
}

func (s schedule) isCheatingRound(round uint32) bool {
	return float64(s.deriveRandom("chance", round)>>11)/(1<<53) < s.probability
}

// deriveRandom returns a pseudorandom number that is determined by the seed, a purpose and a round.
func (s schedule) deriveRandom(purpose string, round uint32) uint64 {
	h := s.seed.DeriveKey("cheat/"+purpose, wire.HashWithDomain("round", wire.Encode(round)))
	return binary.BigEndian.Uint64(h[:])
}

// editBody applies change to d's body if d has the given kind, and otherwise returns d as it is.
func editBody[Body any](message game.UnsignedMessage, kind game.Kind, change func(*Body)) []game.UnsignedMessage {
	if message.Kind == kind {
		if body, err := wire.Decode[Body](message.Body); err == nil {
			change(&body)
			message.Body = wire.Encode(body)
		}
	}
	return []game.UnsignedMessage{message}
}

func dropMessage(*cheater, game.UnsignedMessage) []game.UnsignedMessage { return nil }
