package paperticket

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Serial is a ticket's number and two check letters, as in 0042-KM.
type Serial string

// Number returns the serial's number.
func (s Serial) Number() int {
	digits, _, _ := strings.Cut(string(s), "-")
	number, _ := strconv.Atoi(digits)
	return number
}

var wellFormedSerial = regexp.MustCompile(`^\d{4,6}-[A-Z]{2}$`)

// IsWellFormed reports whether s has the form of a printed serial.
func (s Serial) IsWellFormed() bool { return wellFormedSerial.MatchString(string(s)) }

// ParseSerial returns the serial that text is, as a person types it, without verifying
// its check letters.
func ParseSerial(text string) (_ Serial, isSerial bool) {
	text = strings.Trim(strings.Join(strings.Fields(norm.NFKC.String(text)), " "), separators)
	m := itemPattern.FindStringSubmatch(text)
	if m == nil || m[0] != text || m[3] != "" {
		return "", false
	}
	return normalizeSerial(m[1], m[2]), true
}

func normalizeSerial(digits, check string) Serial {
	number, _ := strconv.Atoi(digits) // six digits at most
	return Serial(fmt.Sprintf("%04d-%s", number, strings.ToUpper(check)))
}

const (
	checkLetters = "ABCDEFGHJKLMNPRSTUVWXYZ" // none resembles a digit
	checkModulus = 503                       // the largest prime that two letters can encode
)

// computeSerial appends check letters to number. They encode a linear function modulo a
// prime, which detects any single wrong character and any transposition. The seed and f
// select the function, so a serial from another home or format passes with probability
// 1/503.
func (s Registry) computeSerial(f ticket.Format, number int) Serial {
	key := wire.HashWithDomain("paper/check", s.Seed[:], wire.Encode(f))
	a, b := 1+int(binary.BigEndian.Uint16(key[:]))%(checkModulus-1), int(binary.BigEndian.Uint16(key[2:]))
	check := (a*number + b) % checkModulus
	return Serial(fmt.Sprintf("%04d-%c%c", number, checkLetters[check/len(checkLetters)], checkLetters[check%len(checkLetters)]))
}

func formatRange(first, last Serial) string {
	if first == last {
		return string(first)
	}
	return string(first + " to " + last)
}

// FormatRanges formats sorted tickets as serial ranges that [Registry.FindTickets] parses.
func FormatRanges(tickets []Ticket) []string {
	ranges := []string{}
	for first, i := 0, 1; i <= len(tickets); i++ {
		if i == len(tickets) || tickets[i].Serial.Number() != tickets[i-1].Serial.Number()+1 {
			ranges = append(ranges, formatRange(tickets[first].Serial, tickets[i-1].Serial))
			first = i
		}
	}
	return ranges
}

const (
	serialPattern = `(\d{1,6}) ?[\p{Pd}−]? ?([A-Za-z]{2})\b`
	separators    = ",;|\"'“”‘’. "
)

// rangeHeading matches the heading of from/to columns, whose ranges would be misparsed as
// pairs of single serials.
var rangeHeading = regexp.MustCompile(`(?i)\b(from|first|start)\b.*\b(to|last|end)\b`)

var itemPattern = regexp.MustCompile(`^` + serialPattern + `(?: ?(?:(?i:to)|[\p{Pd}−]|\.{2,3}) ?` + serialPattern + `)?`)

// FindTickets returns the tickets that list specifies, sorted and deduplicated. list
// contains serials and ranges, as in "0001-KM to 0060-TX, 0072-AB", with any spacing.
// Leading lines without digits are skipped as headings. Anything else is an error, because
// a silently skipped ticket could not win.
func (s Registry) FindTickets(f ticket.Format, list string) ([]Ticket, error) {
	if len(list) > maxListBytes {
		return nil, fmt.Errorf("the list is too long (%d bytes, limit is %d); write ranges, as in 0001-KM to 0060-TX", len(list), maxListBytes)
	}
	found, listedCount := map[int]bool{}, 0
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(norm.NFKC.String(list)), "\n")
	for lineIndex, line := range lines {
		if !strings.ContainsFunc(line, unicode.IsDigit) && len(found) == 0 && !rangeHeading.MatchString(line) {
			continue
		}
		for rest := strings.Trim(strings.Join(strings.Fields(line), " "), separators); rest != ""; {
			first, last, size, err := s.parseItem(f, rest)
			listedCount += last - first + 1
			if err == nil && listedCount > maxListedTickets {
				err = fmt.Errorf("a list may name %d tickets at most, and this one names %d or more; split it", maxListedTickets, listedCount)
			}
			if err != nil && len(lines) > 1 {
				err = fmt.Errorf("line %d: %w", lineIndex+1, err)
			}
			if err != nil {
				return nil, err
			}
			for number := first; number <= last; number++ {
				if s.isPrinted(f, number) {
					found[number] = true
				}
			}
			rest = strings.TrimLeft(rest[size:], separators)
		}
	}
	if len(found) == 0 {
		return nil, errors.New("type a serial as it is printed, such as 0042-KM")
	}
	return s.generateByNumber(f, slices.Sorted(maps.Keys(found))), nil
}

// parseItem parses the serial or range at the start of text. It returns the first and last
// ticket numbers and the number of bytes consumed.
func (s Registry) parseItem(f ticket.Format, text string) (first, last, size int, err error) {
	m := itemPattern.FindStringSubmatch(text)
	if m == nil {
		word, _, _ := strings.Cut(text, " ")
		return 0, 0, 0, fmt.Errorf("%.24q is not a serial; give serials with their two letters, such as 0042-KM or 0001-KM to 0060-TX, and no other column", word)
	}
	first, err = s.parseSerial(f, m[1], m[2])
	last = first
	if err == nil && m[3] != "" {
		last, err = s.parseSerial(f, m[3], m[4])
		if err == nil && last < first {
			err = fmt.Errorf("range %q is descending; put the lower serial first", m[0])
		}
	}
	return first, last, len(m[0]), err
}

func (s Registry) parseSerial(f ticket.Format, digits, check string) (int, error) {
	input := normalizeSerial(digits, check)
	number := input.Number()
	matchesFormat := func(f ticket.Format) bool { return s.isPrinted(f, number) && s.computeSerial(f, number) == input }
	if matchesFormat(f) {
		return number, nil
	}
	if batchIndex := slices.IndexFunc(s.Batches, func(r PrintBatch) bool {
		return r.Format != f && number >= r.FirstNumber && number < r.FirstNumber+r.Count && matchesFormat(r.Format)
	}); batchIndex >= 0 {
		return 0, fmt.Errorf("%s is mistyped, or is a ticket for %s and not for %s", input, s.Batches[batchIndex].Format.Describe(), f.Describe())
	}
	return 0, fmt.Errorf("%s is mistyped, or was not printed from this machine; look at the ticket again", input)
}
