package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/skip2/go-qrcode"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// A printBatch describes paper tickets that were issued together.
type printBatch struct {
	ticket.Format
	Title string `json:"title"`
	Count int    `json:"count"`
	Span  string `json:"span"`
}

func describeBatch(registry paperticket.Registry, batch paperticket.PrintBatch) printBatch {
	return printBatch{batch.Format, batch.Format.Describe(), batch.Count, registry.FormatBatchRange(batch)}
}

// listBatches returns the home's print batches, newest first.
func (s *Server) listBatches(*http.Request) ([]printBatch, error) {
	registry, err := paperticket.LoadRegistry(s.cfg.Node.Home())
	batches := []printBatch{}
	for _, batch := range slices.Backward(registry.Batches) {
		batches = append(batches, describeBatch(registry, batch))
	}
	return batches, err
}

func (s *Server) issueBatch(r *http.Request) (printBatch, error) {
	in, err := readJSON[printBatch](r)
	if err != nil {
		return printBatch{}, err
	}
	registry, batch, err := paperticket.IssueBatch(s.cfg.Node.Home(), in.Format, in.Count)
	return describeBatch(registry, batch), err
}

// serveSheet serves issued tickets as a printable page.
func (s *Server) serveSheet(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	deck, _ := strconv.Atoi(q.Get("deck")) // no ticket has a deck that is not a number
	sheet := paperticket.Sheet{Format: ticket.Format{Style: ticket.Style(q.Get("rules")), Deck: deck}, Heading: q.Get("heading"), Large: q.Get("large") == "true"}
	registry, err := paperticket.LoadRegistry(s.cfg.Node.Home())
	if err == nil {
		sheet.Tickets, err = registry.FindTickets(sheet.Format, q.Get("serials"))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	setStandaloneHeaders(w, "text/html; charset=utf-8")
	_ = sheet.Write(w) // a write fails only if the client has disconnected
}

// serveQRCode serves the query parameter "text" as an SVG QR code.
func serveQRCode(w http.ResponseWriter, r *http.Request) {
	code, err := qrcode.New(r.URL.Query().Get("text"), qrcode.Medium)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var path strings.Builder
	rows := code.Bitmap()
	for y, row := range rows {
		for x, dark := range row {
			if dark {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x, y)
			}
		}
	}
	setStandaloneHeaders(w, "image/svg+xml")
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %[1]d" shape-rendering="crispEdges"><path fill="#fff" d="M0 0h%[1]dv%[1]dH0z"/><path d="%s"/></svg>`, len(rows), &path)
}
