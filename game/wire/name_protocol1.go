package wire

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// Protocol 1 builds validated names with Unicode 15.0 or 17.0, by toolchain.
// These rules are those of 15.0, except that a code point which 15.0 does not
// assign is accepted as it is, so no honest sender of either build is convicted.

var unicode15 = rangetable.Assigned("15.0.0")

// protocol1Unprintable lists what Unicode 15.0 has in categories Cf, Co and Zs,
// less U+0020 and forbiddenCodePoints.
var protocol1Unprintable = codePointRanges{
	{0x00A0, 0x00A0}, {0x00AD, 0x00AD}, {0x0600, 0x0605}, {0x06DD, 0x06DD}, {0x070F, 0x070F},
	{0x0890, 0x0891}, {0x08E2, 0x08E2}, {0x1680, 0x1680}, {0x180E, 0x180E}, {0x2000, 0x200D},
	{0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xE000, 0xF8FF},
	{0x110BD, 0x110BD}, {0x110CD, 0x110CD}, {0x13430, 0x1343F}, {0x1BCA0, 0x1BCA3}, {0x1D173, 0x1D17A},
	{0xE0001, 0xE0001}, {0xE0020, 0xE007F}, {0xF0000, 0x10FFFF},
}

// checkProtocol1Name applies the rules that protocol 1 has beyond protocol 2's.
func checkProtocol1Name(name string) error {
	if err := cmp.Or(checkRuneCount(name), checkCodePoints(name, protocol1Unprintable.contains)); err != nil {
		return err
	}
	if strings.Contains(" "+name+" ", "  ") || mapUnicode15Runs(name, norm.NFC.String) != name {
		return errors.New("the name has leading, trailing or repeated spaces, or is not in Unicode form C")
	}
	return nil
}

// mapUnicode15Runs applies transform to each run of code points that Unicode
// 15.0 assigns. Unicode's stability policy fixes the normal forms and case
// folding of such a run in all later versions.
func mapUnicode15Runs(text string, transform func(string) string) string {
	var result strings.Builder
	runStart := 0
	for index, r := range text {
		if !unicode.Is(unicode15, r) {
			result.WriteString(transform(text[runStart:index]))
			result.WriteRune(r)
			runStart = index + len(string(r))
		}
	}
	return result.String() + transform(text[runStart:])
}
