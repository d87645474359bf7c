package paperticket

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

//go:embed sheet.html
var sheetHTML string

var sheetTemplate = template.Must(template.New("sheet").Funcs(template.FuncMap{"title": ticket.Format.Describe}).Parse(sheetHTML))

// A Sheet is a printable document of tickets. Its pages fit both A4 and Letter.
type Sheet struct {
	Format  ticket.Format
	Tickets []Ticket
	Heading string // optional club or event name
	Large   bool   // two tickets per page
}

// Write writes the sheet to w as a self-contained HTML file.
func (s Sheet) Write(w io.Writer) error { return sheetTemplate.Execute(w, s) }

// Pages returns the tickets of each page.
func (s Sheet) Pages() [][]Ticket {
	ticketsPerPage := ticket.Strip
	if s.Large {
		ticketsPerPage = 2
	}
	if s.NeedsFullPage() {
		ticketsPerPage = 1
	}
	return slices.Collect(slices.Chunk(s.Tickets, ticketsPerPage))
}

// NeedsFullPage reports whether a ticket has too many columns to share a page.
func (s Sheet) NeedsFullPage() bool { return s.Format.Columns() > 9 }

// Rows returns a ticket's cells as they are printed.
func (s Sheet) Rows(t Ticket) [][]int {
	return slices.Collect(slices.Chunk([]int(t.Numbers), s.Format.Columns()))
}
