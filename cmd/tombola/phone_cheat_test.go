package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// The subtests of TestPhoneChecksTheDraw in which the host cheats.

func testCheatFlag(lab phoneLab, cheat, alertText, finding string) {
	table := lab.openTable(append([]string{"--cheat", cheat}, smallDeckFlags...)...)
	ann := table.joinPhone(table.urls.GuestURL, "Ann")
	table.startRound()
	ann.WaitForText(".tickets", "Ticket 2")
	table.finishRound()
	ann.WaitForText("#alarm", alertText)
	ann.checkLayout("cheat-" + cheat)

	// The alert outlasts a reload and the round, and does not block play.
	table.startRound()
	ann.Reload()
	ann.WaitForText(".who", "Round 2")
	ann.WaitForText(".tickets", "Ticket 2")
	ann.WaitForText("#alarm", "Round 1")
	ann.requireAuditFailure(finding)
}

func testCheatRedeal(lab phoneLab) {
	table := lab.openTable(append([]string{"--cheat", "redeal"}, smallDeckFlags...)...)
	ann := table.joinPhone(table.urls.GuestURL, "Ann")
	// The proxy hides the host's own count, so the phone has only its reveals to go by.
	proxy := table.startProxy(tampering{editBoard: func(board jsonObject) { board["cut"].(jsonObject)["redeals"] = 0 }})
	ann.Navigate(proxy.url)
	ann.WaitForText(".who", "Ann")
	table.startCutRound() // the host drops the first deal that a phone cuts
	ann.WaitForText("#redeals", "redeal")
	table.finishRound()
	ann.WaitForText("#check", "You cut this deck. All 24 balls checked. 1 redeal.")
	ann.requireAbsent("#alarm") // a lost connection has the same effect
	ann.checkLayout("redeal")
}

// joinThroughProxy returns a new guest's phone, which reaches the table only through a tampering proxy.
func (table hostedTable) joinThroughProxy(name string, initial tampering) (phone, *tamperingProxy) {
	table.t.Helper()
	proxy := table.startProxy(initial)
	return table.joinPhone(proxy.url, name), proxy
}

// playRound plays a round, of which p sees the start.
func (p phone) playRound() {
	p.table.t.Helper()
	p.WaitForText(".who", fmt.Sprint("Round ", p.table.startRound().Round))
	p.table.finishRound()
}

// editPrizes returns an editBoard that passes each prize to edit.
func editPrizes(edit func(prize jsonObject)) func(jsonObject) {
	return func(board jsonObject) {
		for _, prize := range board["prizes"].([]any) {
			edit(prize.(jsonObject))
		}
	}
}

func testRepeatedNumber(table hostedTable) {
	rae, _ := table.joinThroughProxy("Rae", tampering{editStatement: func(s *bingo.DrawStatement) {
		copy(s.EncryptedCards[cardBytes:], s.EncryptedCards[:cardBytes])
	}})
	rae.playRound()
	rae.WaitForText("#alarm", "a number is repeated")
	rae.WaitForText("#check", "FAILED")
	rae.requireSignedFinding("not-permutation")
}

// requireSignedFinding requires that the phone's receipt has the finding, with the seat's signature, and fails an audit.
func (p phone) requireSignedFinding(finding string) {
	p.table.t.Helper()
	p.openEvening()
	p.Click(".round > summary")
	p.WaitForText(".round", "your receipt is evidence")
	p.requireAuditFailure(finding)
}

func testChangedPrizes(table hostedTable) {
	pia, _ := table.joinThroughProxy("Pia", tampering{editBoard: editPrizes(func(prize jsonObject) { prize["award"] = "A car" })})
	pia.playRound()
	pia.WaitForText("#alarm", "The prizes that you were shown are not the ones")
	pia.requireAuditFailure("prizes-changed")
}

func testFalseWinner(table hostedTable) {
	// The round has at least two tickets, so one of these differs from the true winners.
	falsify := func(isFirstTicket bool) []int { return map[bool][]int{false: {0}, true: {1}}[isFirstTicket] }
	wes, _ := table.joinThroughProxy("Wes", tampering{
		editBoard: editPrizes(func(prize jsonObject) {
			if winners, _ := prize["tickets"].([]any); len(winners) > 0 {
				prize["tickets"] = falsify(winners[0] == 0.0)
			}
		}),
		editRecord: func(record *bingo.DrawRecord) {
			record.Wins[0].Tickets = falsify(slices.Contains(record.Wins[0].Tickets, 0))
		},
	})
	wes.playRound()
	wes.WaitForText("#alarm", "The winners that were announced are not the ones")
	wes.requireSignedFinding("wrong-winner")
}

func testFalseWinnerName(table hostedTable) {
	ned, _ := table.joinThroughProxy("Ned", tampering{editBoard: editPrizes(func(prize jsonObject) { prize["winners"] = []string{"Mallory"} })})
	ned.playRound()
	ned.WaitForText("#alarm", "The winners that were announced are not the ones")
}

// testRewrittenHistory shows the truth, then another ball, ticket and prize under the same code, and then the truth again.
func testRewrittenHistory(table hostedTable) {
	hal, proxy := table.joinThroughProxy("Hal", tampering{})
	table.startRound()
	table.callBall()
	hal.WaitForText("summary", "All calls (1)")
	hal.countStoredRounds() // a reload would abort the write of that call
	proxy.setTampering(tampering{
		editBoard: func(board jsonObject) {
			balls := board["balls"].([]any)
			balls[0] = int(balls[0].(float64))%24 + 1
			editPrizes(func(prize jsonObject) { prize["award"] = "A car" })(board)
		},
		editGuest: func(guest jsonObject) { slices.Reverse(guest["tickets"].([]any)[0].([]any)) },
	})
	hal.Reload()
	for _, text := range []string{"not the next one in the deck", "The prizes that you were shown", "left out of the draw"} {
		hal.WaitForText("#alarm", text)
	}
	hal.checkLayout("alarm-playing")
	proxy.setTampering(tampering{})
	table.finishRound()
	hal.openEvening()
	hal.Click(".round > summary")
	hal.WaitForText(".round", "This is what your phone saw")
	hal.requireAuditFailure("wrong-ball")
}

func testKeyNeverPublished(table hostedTable) {
	withholdKey := tampering{editRecord: func(record *bingo.DrawRecord) { record.SecretKey = nil }}
	kay, proxy := table.joinThroughProxy("Kay", withholdKey)
	state := table.startCutRound()
	table.finishRound()
	kay.WaitForText("#check", "Not verified. The deck's key was not published")
	kay.WaitForText("#redeals", fmt.Sprint("round ", state.Round))
	kay.requireAbsent("#alarm")
	kay.checkLayout("no-key")
	kay.requireAuditFailure("no-key")

	// The phone keeps asking, and a later record then cannot replace the verified one.
	proxy.setTampering(tampering{})
	kay.WaitForText("#check", "You cut this deck. All 24 balls checked")
	proxy.setTampering(withholdKey)
	kay.Reload()
	kay.WaitForText("#check", "You cut this deck. All 24 balls checked")
	kay.requireAbsent("#redeals")
}

// testPrivateGame gives one phone a deck of its own, while the board claims the projector's code.
func testPrivateGame(table hostedTable) {
	pat, _ := table.joinThroughProxy("Pat", tampering{editStatement: func(s *bingo.DrawStatement) {
		s.EncryptedCards = slices.Concat(s.EncryptedCards[cardBytes:], s.EncryptedCards[:cardBytes])
	}})
	state := table.startCutRound()
	projector := table.browser.OpenTab(table.urls.URL+"#projector", webtest.Projector)
	waitForProjectorCode(projector, state.Cut.Code)
	pat.WaitForText("#other-code", state.Cut.Code)
	if code := pat.ReadText("#draw-code .draw-code"); code == state.Cut.Code || len(code) != len(state.Cut.Code) {
		table.t.Errorf("the phone shows the code %q, expected another than the projector's %s", code, state.Cut.Code)
	}
	pat.checkLayout("private-game")
	table.finishRound()
	pat.WaitForText("#alarm", "You were shown a different draw")
}

func testNonceAskedTwice(table hostedTable) {
	nia, proxy := table.joinThroughProxy("Nia", tampering{})
	statement := proxy.obtainCommitment(proxy.seat.ID, 100, 0)
	nia.Reload()
	proxy.loseAnswers(2)
	if repeated := proxy.obtainCommitment(proxy.seat.ID, 100, 0); repeated.ComputeDigest() != statement.ComputeDigest() {
		table.t.Fatal("the phone sent another commitment for a repeated request, expected the same")
	}
	proxy.obtainNonce(statement)
	nia.Reload()
	proxy.obtainNonce(statement) // as after a restart of the host
	nia.requireAbsent("#alarm")
	if next := proxy.obtainCommitment(proxy.seat.ID, 100, 0); next.ComputeDigest() == statement.ComputeDigest() {
		table.t.Fatal("the phone committed to a nonce that it had revealed, expected a fresh one")
	}

	statement.DeckID[0]++
	proxy.requireRefusal(statement, func() { nia.WaitForText("#alarm", "tried to use your cut for a second deck") })
	nia.requireAuditFailure("nonce-asked-twice")
}

// testUnprovedReveals collects nonces for rounds and tables that are never played.
func testUnprovedReveals(table hostedTable) {
	uma, proxy := table.joinThroughProxy("Uma", tampering{})
	otherSeriesID := game.Hash{7}
	forOtherRound := proxy.obtainCommitment(otherSeriesID, 1, 0)
	forOtherRound.Round++
	proxy.requireRefusal(forOtherRound, func() {})
	proxy.obtainNonce(proxy.obtainCommitment(otherSeriesID, 1, 0))
	for ballot := range uint32(2) {
		proxy.obtainNonce(proxy.obtainCommitment(proxy.seat.ID, 100, ballot))
	}
	uma.Reload()
	uma.WaitForText("#redeals", "3 redeals so far, in round 1 of another game and round 100")
	uma.requireAbsent("#alarm")
	uma.checkLayout("unproved")
	proxy.requireRefusal(proxy.obtainCommitment(proxy.seat.ID, 100, 2), func() { uma.WaitForText("#alarm", "more often than the rules allow") })

	// Another table's reveals are shown for 12 hours, and every round is kept for 14 days.
	advanceClock := func(offset time.Duration) {
		webtest.Eval[bool](uma.Tab, fmt.Sprintf(`(Date.now = () => new Date().getTime() + %d, true)`, offset.Milliseconds()))
		uma.setHidden(false)
	}
	advanceClock(13 * time.Hour)
	uma.WaitForText("#redeals", "2 redeals so far, in round 100.")
	if count := uma.countStoredRounds(); count != 2 {
		table.t.Errorf("the phone stores %d rounds after 13 hours, expected 2", count)
	}
	advanceClock(15 * 24 * time.Hour)
	if count := uma.countStoredRounds(); count != 0 {
		table.t.Errorf("the phone stores %d rounds after 15 days, expected 0", count)
	}
}

// testUnshownCuts collects commitments for several rounds first, to have them all cut and play the best.
func testUnshownCuts(table hostedTable) {
	ugo, proxy := table.joinThroughProxy("Ugo", tampering{})
	first, second, third := proxy.obtainCommitment(game.Hash{8}, 1, 0), proxy.obtainCommitment(game.Hash{9}, 1, 0), proxy.obtainCommitment(game.Hash{9}, 2, 0)
	proxy.obtainNonce(first)
	proxy.obtainNonce(second)
	proxy.requireRefusal(third, func() { ugo.WaitForText("#redeals", "2 redeals so far") })
}

// testCopiedCommitment lists the phone's revealed commitment in a later deal too, as any guest can make an honest seat do.
func testCopiedCommitment(table hostedTable) {
	coco, proxy := table.joinThroughProxy("Coco", tampering{})
	earlier := proxy.obtainCommitment(proxy.seat.ID, 100, 0)
	proxy.obtainNonce(earlier)
	later := proxy.obtainCommitment(proxy.seat.ID, 101, 0)
	later.Dealers[0].Phones = append(later.Dealers[0].Phones, earlier.Dealers[0].Phones...)
	proxy.obtainNonce(later)
	coco.requireAbsent("#alarm")
}

func testFullStorage(table hostedTable) {
	const fillStorage = `(window.put = IDBObjectStore.prototype.put, IDBObjectStore.prototype.put = () => { throw new DOMException("full", "QuotaExceededError"); }, true)`
	const freeStorage = `(IDBObjectStore.prototype.put = window.put, true)`
	sam, proxy := table.joinThroughProxy("Sam", tampering{})
	statement := proxy.obtainCommitment(proxy.seat.ID, 100, 0)
	webtest.Eval[bool](sam.Tab, fillStorage)
	proxy.requireRefusal(statement, func() {
		sam.WaitForText("#storage", "storage is full")
		webtest.Eval[bool](sam.Tab, freeStorage)
	})

	// With no storage at all, the phone does not commit, but checks the round and saves its receipt.
	webtest.Eval[bool](sam.Tab, `(IDBDatabase.prototype.transaction = () => { throw new DOMException("disabled", "SecurityError"); }, true)`)
	proxy.requestCut(nil)
	sam.playRound()
	sam.WaitForText("#check", "You did not cut this deck. All 24 balls checked")
	sam.WaitForText("#storage", "storage is full")
	sam.checkLayout("storage-full")
	startTombola(table.t, "audit", sam.saveReceipt()).requireSuccess()
}
