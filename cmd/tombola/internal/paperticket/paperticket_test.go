package paperticket

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/node/store"
)

var (
	ball90 = ticket.Ball90.Format()
	ball75 = ticket.Ball75.Format()
	// Its 90-ball tickets 9 to 12 were never printed.
	sampleRegistry = Registry{Seed: [32]byte{1}, Batches: []PrintBatch{{ball90, 1, 8}, {ball75, 1, 6}, {ball90, 13, 1500}}}
)

func formatSampleSerial(number int) string {
	return string(sampleRegistry.computeSerial(ball90, number))
}

func extractNumbers(tickets []Ticket) (list []int) {
	for _, t := range tickets {
		list = append(list, t.Serial.Number())
	}
	return list
}

// If this fails, tickets that are already printed are no longer recognised.
func TestGoldenRegistryGeneratesSameTickets(t *testing.T) {
	s, err := LoadRegistry(store.NewHome("testdata"))
	if err != nil || !reflect.DeepEqual(s, sampleRegistry) {
		t.Fatalf("read %v, %v", s, err)
	}
	got := fmt.Sprint(s.GenerateTickets(s.Batches[0])[7], s.GenerateTickets(s.Batches[1])[0])
	if got != "{0008-CC [0 10 22 0 47 51 60 0 0 0 0 25 30 0 58 61 78 0 3 0 27 34 0 0 67 0 88]} "+
		"{0001-BT [2 16 35 52 70 13 29 42 53 68 10 22 0 49 72 12 18 37 48 61 9 21 41 47 71]}" {
		t.Errorf("got %s", got)
	}
}

func TestConcurrentBatchesHaveDistinctSerials(t *testing.T) {
	home, batches := store.NewHome(t.TempDir()), make([][]Ticket, 8)
	var printers sync.WaitGroup
	for i := range batches {
		printers.Go(func() {
			s, batch, err := IssueBatch(home, ball90, 6+i)
			batches[i] = s.GenerateTickets(batch)
			if err != nil {
				t.Error(err)
			}
		})
	}
	printers.Wait()
	reloaded, err := LoadRegistry(home)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[Serial]bool{}
	for i, tickets := range batches {
		found, err := reloaded.FindTickets(ball90, FormatRanges(tickets)[0])
		if err != nil || len(tickets) != 6+i || !reflect.DeepEqual(found, tickets) {
			t.Fatalf("printed %v, and later found %v, %v", tickets, found, err)
		}
		var strip []int
		for index, printed := range tickets {
			if seen[printed.Serial] || ball90.Check(printed.Numbers) != nil {
				t.Errorf("%v is printed twice, or is invalid", printed)
			}
			seen[printed.Serial] = true
			if index < ticket.Strip {
				strip = append(strip, printed.Numbers...)
			}
		}
		slices.Sort(strip)
		if len(slices.Compact(strip)) != 91 {
			t.Errorf("the first page of %s is not a complete strip", FormatRanges(tickets))
		}
	}
}

func TestCheckLettersDetectTypos(t *testing.T) {
	for _, number := range []int{1, 42, 503, 1001, 1234} {
		valid := formatSampleSerial(number)
		var typos []string
		for i := range valid {
			for _, c := range "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
				typos = append(typos, valid[:i]+string(c)+valid[i+1:])
			}
			if i > 0 {
				typos = append(typos, valid[:i-1]+valid[i:i+1]+valid[i-1:i]+valid[i+1:])
			}
		}
		for _, typo := range typos {
			if found, err := sampleRegistry.FindTickets(ball90, typo); err == nil && !slices.Equal(extractNumbers(found), []int{number}) {
				t.Errorf("%s for %s finds %v", typo, valid, extractNumbers(found))
			}
		}
	}
}

// expandSerials replaces each <N> in list with the serial of ticket N.
func expandSerials(list string) string {
	return regexp.MustCompile(`<\d+>`).ReplaceAllStringFunc(list, func(m string) string { return formatSampleSerial(Serial(strings.Trim(m, "<>")).Number()) })
}

func TestFindTicketsAcceptsListVariants(t *testing.T) {
	expected := []int{2, 3, 4, 7}
	for _, list := range []string{
		expandSerials("<2> to <4>, <7>"),
		expandSerials("<7> <2>-<4> <3>."),
		expandSerials("<2> – <4>;<7>;;"),
		expandSerials("<2>…<4>|<7>"),
		expandSerials("\ufeffSold tickets\r\nSerial\r\n\r\n\"<2>\"\r\n<3>\t\r\n\u00a0<4>\r<7>"),
		strings.ToLower(expandSerials("<2> TO <4>\n<7>")),
		strings.NewReplacer("000", "", "-", "").Replace(expandSerials("<2> to <4> <7>")),
		strings.ReplaceAll(expandSerials("<2> to <4>, <7>"), "-", " "),
		strings.NewReplacer("-", "‑", "0", "０").Replace(expandSerials("<2> to <4>, <7>")),
	} {
		if found, err := sampleRegistry.FindTickets(ball90, list); err != nil || !slices.Equal(extractNumbers(found), expected) {
			t.Errorf("%q gives %v, %v", list, extractNumbers(found), err)
		}
	}
	// A range must exclude tickets that were never printed.
	found, err := sampleRegistry.FindTickets(ball90, expandSerials("<7> to <14>"))
	if ranges := FormatRanges(found); err != nil || !slices.Equal(ranges, []string{expandSerials("<7> to <8>"), expandSerials("<13> to <14>")}) {
		t.Errorf("a range across two batches gives %v, %v", ranges, err)
	}
}

func TestFindTicketsRejectsInvalidLists(t *testing.T) {
	other := Registry{Seed: [32]byte{2}, Batches: sampleRegistry.Batches}
	for list, expected := range map[string]string{
		"":                                              "type a serial",
		"1-60":                                          `"1-60" is not a serial`,
		expandSerials("<1>\n0002"):                      `line 2: "0002" is not a serial`,
		expandSerials("<1> until <5>"):                  `"until" is not a serial`,
		expandSerials("<1> to\n<5>"):                    `line 1: "to" is not a serial`,
		expandSerials("<1>\nto\n<5>"):                   `line 2: "to" is not a serial`,
		expandSerials("<1>\n-\n<5>"):                    `line 2: "-" is not a serial`,
		expandSerials("from,to\n<1>,<5>"):               `line 1:`,
		expandSerials("<5> to <1>"):                     "is descending",
		expandSerials("<9>"):                            "was not printed",
		string(other.computeSerial(ball90, 1)):          "was not printed",
		string(sampleRegistry.computeSerial(ball75, 1)): "is a ticket for 75-ball",
		strings.Repeat(" ", maxListBytes+1):             "too long",
		strings.Repeat(expandSerials("<1>-<999> "), 11): "at most",
	} {
		if found, err := sampleRegistry.FindTickets(ball90, list); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.40q gives %v, %v; expected %q", list, extractNumbers(found), err, expected)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(expandSerials("Sold\n<2> to <14>, <7>"))
	f.Add("999999zz..0aa")
	f.Fuzz(func(t *testing.T, list string) {
		found, err := sampleRegistry.FindTickets(ball90, list)
		if err != nil {
			return
		}
		if again, err := sampleRegistry.FindTickets(ball90, strings.Join(FormatRanges(found), ",")); err != nil || !reflect.DeepEqual(again, found) {
			t.Errorf("%q gives %v, and its formatted ranges %v, %v", list, extractNumbers(found), extractNumbers(again), err)
		}
	})
}

func TestCorruptRegistryIsNotOverwritten(t *testing.T) {
	home := store.NewHome(t.TempDir())
	if err := newRegistryFile(home).Write(sampleRegistry); err != nil {
		t.Fatal(err)
	}
	original, err := os.ReadFile(newRegistryFile(home).Path())
	if err != nil {
		t.Fatal(err)
	}
	for i := range original {
		flipped := bytes.Clone(original)
		flipped[i] ^= 1
		for _, corrupt := range [][]byte{flipped, original[:i]} {
			if err := os.WriteFile(newRegistryFile(home).Path(), corrupt, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, _, err := IssueBatch(home, ball90, 1); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Fatalf("corruption at byte %d gives %v", i, err)
			}
		}
	}
}

func TestSheetEscapesHeading(t *testing.T) {
	var page strings.Builder
	if err := (Sheet{ball90, sampleRegistry.GenerateTickets(sampleRegistry.Batches[0]), "<script>", false}).Write(&page); err != nil || strings.Contains(page.String(), "<script>") || !strings.Contains(page.String(), "&lt;script&gt;") {
		t.Errorf("%v: %s", err, &page)
	}
}
