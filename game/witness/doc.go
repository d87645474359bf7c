// Package witness lets seats that do not play prove that a player was late. It
// knows no game's rules.
//
// A round has any number of channels, each a sequence of turns, and a turn is
// taken by one signed message. For each turn a witness has one slot, and fills
// it with a receipt: Seen, which references the turn's message, or Late, which
// references the message of the previous turn. Signing both is equivocation. A
// majority's Late receipts are a timeout certificate, with which the waiting
// party claims a forfeit in its own next slot; so it cannot both claim and play
// on.
//
// A witness signs Late only when all of this holds:
//
//   - The previous turn is final, so an honest witness has relayed it, and the
//     waiting party cannot start a timer with a message that it hides.
//   - The timeout has expired since then, on the witness's own clock, which a
//     restart resets.
//   - The waiting party has signed a Demand, and is not convicted. A witness
//     that is partitioned therefore signs nothing.
//   - One more charter deadline has passed after all that, in contact with a
//     majority of the witnesses and the waiting party together. In that time a
//     witness that was suspended or cut off fetches what it missed.
//
// A certificate thus contains an honest witness's receipt as long as a majority
// is honest. With no witnesses, or with split votes, a timeout is not proved.
//
// A game uses the package like this:
//
//	ListKinds          return witness.AddKinds(its own kinds)
//	each round         tracker := witness.NewReceiptTracker(table, round)
//	ValidateMessage    if witness.OwnsKind(m.Kind) { return tracker.ValidateMessage(m, seat) }
//	applying a turn    tracker.RecordTurn(turn, m), timed or not
//	DescribeMessage    witness.DescribeMessage(m, its name for witness.TurnOf(m))
//	NewPlayer          for a witness, return witness.NewPlayer(context, listPending)
//	the waiting seat   if refs := tracker.RequestTimeoutCertificate(context, pending); refs != nil { claim with refs }
//	validating a claim tracker.VerifyLate(pending.PreviousID, refs)
//
// A result that a claim could still undo is final only once
// [ReceiptTracker.IsTurnFinal] is true for its message. [CertificateVerifier]
// verifies certificates without a table.
package witness
