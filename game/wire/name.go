package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// forbiddenCodePoints are the inclusive ranges that no name may contain: they
// control a terminal, reorder the text around them or are invalid in XML. The
// list is part of protocol 2, so a change needs a new protocol version.
var forbiddenCodePoints = codePointRanges{
	{0x0000, 0x001F}, // C0 controls
	{'#', '#'},       // separates a table's name from its code
	{0x007F, 0x009F}, // DEL and C1 controls
	{0x061C, 0x061C}, // Arabic letter mark
	{0x200B, 0x200B}, // zero width space
	{0x200E, 0x200F}, // directional marks
	{0x2028, 0x202E}, // line and paragraph separators, bidi embeddings and overrides
	{0x2060, 0x206F}, // invisible operators, bidi isolates, deprecated format controls
	{0xFDD0, 0xFDEF}, // noncharacters
	{0xFEFF, 0xFEFF}, // byte order mark
	{0xFFF9, 0xFFFB}, // interlinear annotation controls
	{0xFFFE, 0xFFFF}, // noncharacters
}

var errNameEncoding = errors.New("the name is not UTF-8 text")

type codePointRanges [][2]rune

func (ranges codePointRanges) contains(r rune) bool {
	return slices.ContainsFunc(ranges, func(bounds [2]rune) bool { return bounds[0] <= r && r <= bounds[1] })
}

// CheckName returns an error if name is invalid in a message of protocol v. The
// result is the same on every toolchain, and a valid name is safe to print.
func (v ProtocolVersion) CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case !utf8.ValidString(name):
		return errNameEncoding
	case len(name) > MaxNameBytes:
		return fmt.Errorf("the name has %d bytes, limit is %d", len(name), MaxNameBytes)
	}
	if err := checkCodePoints(name, forbiddenCodePoints.contains); err != nil {
		return err
	}
	if v == Protocol1 {
		return checkProtocol1Name(name)
	}
	return nil
}

func checkCodePoints(name string, isForbidden func(rune) bool) error {
	index := strings.IndexFunc(name, isForbidden)
	if index < 0 {
		return nil
	}
	r, _ := utf8.DecodeRuneInString(name[index:])
	return fmt.Errorf("the name may not contain %+q", r)
}

func checkRuneCount(name string) error {
	if count := utf8.RuneCountInString(name); count > MaxNameRunes {
		return fmt.Errorf("the name has %d characters, limit is %d", count, MaxNameRunes)
	}
	return nil
}

// NickKey returns the form in which an Admit's validator compares nicks.
func (v ProtocolVersion) NickKey(nick string) string {
	if v == Protocol1 {
		return mapUnicode15Runs(nick, foldCaseAndForm)
	}
	return nick
}
