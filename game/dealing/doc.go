// Package dealing lets the seats of a table produce an encrypted, shuffled deck
// that no minority can read or bias, and agree on it. A game creates a [Round]
// for each of its rounds, passes it the messages of this package's kinds, and
// plays the [Deal] that becomes final. A [Player] is an honest seat's part.
//
// The caller opens a ballot with a Begin (begin.go). Each seat of the ballot
// deals shares of a key and commits to a cut and to game-defined items
// (commit.go, complaint.go), shuffles the deck (shuffle.go), and then opens its
// commitment (seal.go). Single-decree Paxos selects one sealed deal
// (promise.go, start.go, finality.go). A seat that misses a timeout is reported
// (late.go), and a later ballot can exclude it (exclusion.go). stage.go derives
// which message is due next. protocol1.go has the rules that apply only to
// stored tables of protocol 1.
//
// People without a seat can cut the deck too, by phone (audience.go, drop.go) or
// with dice (dice_cut.go).
package dealing
