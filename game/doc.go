// Package game is the table on which every Tombola game is played: a set of
// signed messages, and the state that follows from that set.
//
// A [Table] validates each message against its refs, so its state does not
// depend on the order of arrival. It combines a message set, a membership and
// a ledger of evidence, which are internal packages. A game implements [Rules],
// which read a [TableView] and return [Effects].
//
// A [Machine] adds a clock reading and, for a seat, a key. Messages, commands
// and the time go in; a [StepResult] says what to persist, publish and show.
// Front ends read a [Snapshot] and submit a [Command].
//
// Nothing here opens a socket or a file, reads a clock or starts a goroutine,
// so a live node, [Audit] and the simulator all run the same code.
package game
