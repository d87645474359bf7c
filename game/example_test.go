package game_test

import (
	"bytes"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Two machines play a round of bingo with no network: each message that one
// publishes is passed to the other. The transcript is then audited.
func Example() {
	catalog := game.Catalog{bingo.Name: bingo.Open}
	cards := []*identity.Software{must.Get(identity.NewSoftware("alice")), must.Get(identity.NewSoftware("bob"))}
	secrets := []game.Secret{{1}, {2}} // a real node takes these from crypto/rand
	charter := must.Get(game.Charter{
		Name: "friday", Game: bingo.Name, SeatCount: 2, RoundCount: 1,
		Settings:       wire.Encode(bingo.Settings{Format: ticket.Ball75.Format(), Tickets: 1}),
		MessageTimeout: 10 * time.Second, CallerTimeout: time.Minute,
		Callers: []identity.Fingerprint{cards[0].Certificate().Fingerprint()},
	}.Sign(secrets[0]))

	var machines []*game.Machine
	var inTransit []*game.Message
	for index, card := range cards {
		table := must.Get(game.NewTable(charter, catalog))
		join := must.Get(table.SignJoin(game.Applicant{Card: card, Nick: card.Certificate().Holder()}, secrets[index]))
		table.RestoreMessage(join)
		machine := game.NewMachine(table, nil)
		machine.AttachSeat(secrets[index], nil)
		machines, inTransit = append(machines, machine), append(inTransit, join)
	}

	for len(inTransit) > 0 {
		delivered := inTransit
		inTransit = nil
		for _, machine := range machines {
			for _, message := range delivered {
				machine.ReceiveMessage(message)
			}
			inTransit = append(inTransit, machine.Step(time.Now(), true).ToPublish...)
		}
	}

	var transcript bytes.Buffer
	if err := machines[1].Table().Transcript().Write(&transcript, secrets[1]); err != nil {
		panic(err)
	}
	result := must.Get(game.Audit(&transcript, catalog))
	fmt.Println(result.Status, result.Reports[0].(*bingo.Verdict).Winners)
	// Output: complete [bob]
}
