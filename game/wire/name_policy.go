package wire

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// CleanName and SameName use the toolchain's Unicode tables, so they are local
// policy and must never decide whether a message is valid.

// CleanName turns a nick or a table's name, as typed, into the form that is
// signed. The result is valid under [CurrentProtocol].
func CleanName(typed string) (string, error) {
	if !utf8.ValidString(typed) {
		return "", errNameEncoding
	}
	name := norm.NFC.String(CollapseSpaces(typed))
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	if err := cmp.Or(checkRuneCount(name), CurrentProtocol.CheckName(name), checkCodePoints(name, isUnprintable)); err != nil {
		return "", err
	}
	return name, nil
}

// SameName reports whether people would take two names for one: it ignores
// letter case, spacing, Unicode form and invisible characters.
func SameName(a, b string) bool { return FoldName(a) == FoldName(b) }

// FoldName returns the form in which [SameName] compares name.
func FoldName(name string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name)
	return foldCaseAndForm(CollapseSpaces(visible))
}

func foldCaseAndForm(text string) string {
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(text)))
}

// CollapseSpaces trims text, and replaces each run of white space with one space.
func CollapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }
