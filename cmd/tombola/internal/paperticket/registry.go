// Package paperticket generates printable bingo tickets before a game, and looks them up
// by serial.
//
// Each home directory has one secret seed. A ticket is derived from the seed, its format
// and its number, so only the seed and the printed ranges are stored.
package paperticket

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/gofrs/flock"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/store"
)

// A Ticket is a printed ticket.
type Ticket struct {
	Serial  Serial        `cbor:"1,keyasint" json:"serial"`
	Numbers ticket.Ticket `cbor:"2,keyasint" json:"numbers"`
}

// A PrintBatch is a range of consecutively numbered tickets that were issued together.
type PrintBatch struct {
	Format      ticket.Format `cbor:"1,keyasint"`
	FirstNumber int           `cbor:"2,keyasint"`
	Count       int           `cbor:"3,keyasint"`
}

// A Registry holds one home directory's seed and all its batches.
type Registry struct {
	Seed    [32]byte     `cbor:"1,keyasint"`
	Batches []PrintBatch `cbor:"2,keyasint"`
}

func newRegistryFile(home store.Home) store.VersionedFile[Registry] {
	return store.VersionedFile[Registry]{Home: home, Name: "paper.cbor", Version: 1}
}

// LoadRegistry reads the registry stored in home.
func LoadRegistry(home store.Home) (Registry, error) { return newRegistryFile(home).Read() }

// ValidateBatch returns an error if count is outside 1 to MaxBatchSize or f is invalid.
func ValidateBatch(f ticket.Format, count int) error {
	if count < 1 || count > MaxBatchSize {
		return fmt.Errorf("1 to %d tickets can be printed at once, not %d", MaxBatchSize, count)
	}
	return f.Validate()
}

// IssueBatch adds a batch of count new tickets to home's registry, and returns once it is
// persisted. It is safe to call while a node is running in home.
func IssueBatch(home store.Home, f ticket.Format, count int) (Registry, PrintBatch, error) {
	if err := ValidateBatch(f, count); err != nil {
		return Registry{}, PrintBatch{}, err
	}
	if err := home.CreateDir(); err != nil {
		return Registry{}, PrintBatch{}, err
	}
	lock := flock.New(newRegistryFile(home).Path() + ".lock")
	if err := lock.Lock(); err != nil {
		return Registry{}, PrintBatch{}, err
	}
	defer lock.Close()
	s, err := LoadRegistry(home)
	if err != nil {
		return s, PrintBatch{}, err
	}
	if len(s.Batches) == 0 {
		rand.Read(s.Seed[:])
	}
	batch := PrintBatch{f, 1, count}
	for _, previous := range s.Batches {
		if previous.Format == f { // a batch starts on a strip boundary
			batch.FirstNumber = previous.FirstNumber + (previous.Count+ticket.Strip-1)/ticket.Strip*ticket.Strip
		}
	}
	if batch.FirstNumber+count > maxSerialNumber || len(s.Batches) >= maxBatchCount {
		return s, PrintBatch{}, fmt.Errorf("this home directory has no serials left; delete %s to start again, which invalidates all its paper tickets", newRegistryFile(home).Path())
	}
	s.Batches = append(s.Batches, batch)
	return s, batch, newRegistryFile(home).Write(s)
}

// GenerateTickets returns the tickets of batch.
func (s Registry) GenerateTickets(batch PrintBatch) []Ticket {
	numbers := make([]int, batch.Count)
	for i := range numbers {
		numbers[i] = batch.FirstNumber + i
	}
	return s.generateByNumber(batch.Format, numbers)
}

// FormatBatchRange returns the serial range of batch, which [Registry.FindTickets] parses.
func (s Registry) FormatBatchRange(batch PrintBatch) string {
	return formatRange(s.computeSerial(batch.Format, batch.FirstNumber), s.computeSerial(batch.Format, batch.FirstNumber+batch.Count-1))
}

func (s Registry) isPrinted(f ticket.Format, number int) bool {
	return slices.ContainsFunc(s.Batches, func(r PrintBatch) bool {
		return r.Format == f && number >= r.FirstNumber && number < r.FirstNumber+r.Count
	})
}

// generateByNumber returns the tickets with the given numbers. It generates each strip
// once if numbers is sorted.
func (s Registry) generateByNumber(f ticket.Format, numbers []int) []Ticket {
	var strip []ticket.Ticket
	tickets, cachedStripIndex := make([]Ticket, len(numbers)), -1
	for i, number := range numbers {
		if stripIndex := (number - 1) / ticket.Strip; stripIndex != cachedStripIndex {
			strip = f.Generate(wire.HashWithDomain("paper/strip", s.Seed[:], wire.Encode(f), wire.Encode(stripIndex)), ticket.Strip)
			cachedStripIndex = stripIndex
		}
		tickets[i] = Ticket{s.computeSerial(f, number), strip[(number-1)%ticket.Strip]}
	}
	return tickets
}
