package bingohost

import "github.com/tombola-p2p/tombola/game/bingo"

// A Middleware stands between a controller and its seat. Package cheat has the only
// implementation that changes anything. No method may modify its argument.
type Middleware interface {
	// RewriteTickets returns what the seat deals for its guests.
	RewriteTickets(bingo.GuestRegistry) bingo.GuestRegistry
	// RewriteState and RewriteRecord return what the pages show.
	RewriteState(*bingo.State) *bingo.State
	RewriteRecord(*bingo.DrawRecord) *bingo.DrawRecord
}

type identityMiddleware struct{}

func (identityMiddleware) RewriteTickets(r bingo.GuestRegistry) bingo.GuestRegistry { return r }
func (identityMiddleware) RewriteState(s *bingo.State) *bingo.State                 { return s }
func (identityMiddleware) RewriteRecord(r *bingo.DrawRecord) *bingo.DrawRecord      { return r }

// SetMiddleware must precede any other method of c.
func (c *Controller) SetMiddleware(middleware Middleware) { c.middleware = middleware }
