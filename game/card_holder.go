package game

import (
	"maps"

	"github.com/tombola-p2p/tombola/game/wire"
)

// Any card may take any nick. At a table that admits only certain cards, a result
// therefore also names the holder in the certificate.

// hasCertifiedHolders reports whether the charter restricts the cards by a list or by trust roots.
func (v *TableView) hasCertifiedHolders() bool {
	return len(v.Charter().Admit) > 0 || len(v.Charter().Roots) > 0
}

// ListCardHolders returns the value of [Verdict.CardHolders] for the roster.
func (v *TableView) ListCardHolders() map[string]string {
	if !v.hasCertifiedHolders() {
		return nil
	}
	holdersByNick := map[string]string{}
	for _, seat := range v.Seats() {
		if holder := seat.Card.Holder(); !wire.SameName(seat.Nick, holder) {
			holdersByNick[seat.Nick] = holder
		}
	}
	return holdersByNick
}

// listRoundCardHolders is [TableView.ListCardHolders] for all rosters that played round.
func (t *Table) listRoundCardHolders(round int) map[string]string {
	if !t.hasCertifiedHolders() {
		return nil
	}
	holdersByNick := map[string]string{}
	for _, e := range t.listRoundEpochs(round) {
		maps.Copy(holdersByNick, e.ListCardHolders())
	}
	return holdersByNick
}

// FormatName returns nick, followed by its certified holder if that differs.
func (v *Verdict) FormatName(nick string) string { return v.AppendHolder(nick, nick) }

// AppendHolder returns text, followed by the certified holder of nick if that differs from nick.
func (v *Verdict) AppendHolder(text, nick string) string {
	if holder, differs := v.CardHolders[nick]; differs {
		return formatWithHolder(text, holder)
	}
	return text
}

// FormatName returns the nick, followed by the certified holder if that differs.
func (p PlayerInfo) FormatName() string {
	if !p.IsCertified || wire.SameName(p.Nick, p.Holder) {
		return p.Nick
	}
	return formatWithHolder(p.Nick, p.Holder)
}

func formatWithHolder(text, holder string) string { return text + " [card: " + holder + "]" }
