package ticket

import (
	"fmt"
	"slices"
	"strings"
)

// reservedPatterns are the patterns whose names no other pattern may have, in
// any style. Reserving a name later would invalidate signed messages, so the
// Italian prizes are here although no style lists them.
var reservedPatterns = slices.Concat(Classic.Patterns(), Ball75.Patterns(), Ball90.Patterns(), []Pattern{
	{Name: "ambo", NumbersInRow: 2},
	{Name: "terno", NumbersInRow: 3},
	{Name: "quaterna", NumbersInRow: 4},
	{Name: "cinquina", NumbersInRow: 5},
	{Name: "tombola"},
})

// CheckPattern is protocol 2's rule. It returns an error unless p fits the
// format, gives every legal ticket the same chance, and has the definition that
// a well-known name implies.
func (f Format) CheckPattern(p Pattern) error {
	if err := f.CheckPatternLayout(Pattern{Masks: p.Masks}); err != nil {
		return err
	}
	if err := f.checkPatternFairness(p); err != nil {
		return err
	}
	switch {
	case p.NumbersInRow < 0 || p.NumbersInRow > numbersPerRow90:
		return fmt.Errorf("numbers_in_row is %d, expected 1 to %d", p.NumbersInRow, numbersPerRow90)
	case p.NumbersInRow > 0 && (f.Style != Ball90 || len(p.Masks) > 0):
		return fmt.Errorf("numbers_in_row requires 90-ball rules and no masks; the rules are %s, with %d masks", f.Style, len(p.Masks))
	}
	for _, reserved := range reservedPatterns {
		if foldPatternName(p.Name) == foldPatternName(reserved.Name) && !p.hasDefinitionOf(reserved) {
			return fmt.Errorf("pattern name %q is reserved for a well-known pattern with other cells", reserved.Name)
		}
	}
	return nil
}

// CheckPatternLayout is protocol 1's rule. It returns an error unless each of
// p's masks fits the format's tickets.
func (f Format) CheckPatternLayout(p Pattern) error {
	if p.NumbersInRow != 0 {
		return fmt.Errorf("numbers_in_row is %d, expected 0 before protocol 2", p.NumbersInRow)
	}
	if len(p.Masks) > MaxMasks {
		return fmt.Errorf("a pattern has %d masks at most, not %d", MaxMasks, len(p.Masks))
	}
	for _, m := range p.Masks {
		switch {
		case f.Style == Classic:
			return fmt.Errorf("the pattern has %d masks, expected none: a classic ticket has no layout", len(p.Masks))
		case m>>f.Cells() != 0:
			return fmt.Errorf("the pattern has a cell outside the ticket: mask %#x exceeds %d cells", m, f.Cells())
		case m == 0 || (f.Style == Ball75 && m == 1<<centreCell75):
			return fmt.Errorf("the pattern has no cell that a ball could mark (mask %#x); select at least one", m)
		}
	}
	return nil
}

// checkPatternFairness returns an error if p favours some legal tickets. Only
// 90-ball tickets differ in their blank cells, and every row has five numbers,
// so only a 90-ball mask that covers part of a row can.
func (f Format) checkPatternFairness(p Pattern) error {
	if f.Style != Ball90 {
		return nil
	}
	for index, mask := range p.Masks {
		for row := range rows90 {
			if cells := mask & rowMask90(row); cells != 0 && cells != rowMask90(row) {
				return fmt.Errorf("mask %d covers part of row %d, which favours tickets with blank cells there", index+1, row+1)
			}
		}
	}
	return nil
}

func (p Pattern) hasDefinitionOf(other Pattern) bool {
	return p.NumbersInRow == other.NumbersInRow &&
		slices.Equal(slices.Sorted(slices.Values(p.Masks)), slices.Sorted(slices.Values(other.Masks)))
}

// foldPatternName lowers ASCII letters and removes spaces and joiners. It uses
// no Unicode table, because its result decides whether a message is valid.
func foldPatternName(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '\u00a0' || r == '\u200c' || r == '\u200d':
			return -1
		case 'A' <= r && r <= 'Z':
			return r - 'A' + 'a'
		}
		return r
	}, name)
}
