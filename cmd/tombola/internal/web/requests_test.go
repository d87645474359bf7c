package web

import (
	"encoding/json/v2"
	"reflect"
	"testing"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dice"
)

// Each body has the keys that the scripts in static/ post. Package json/v2
// matches keys case-sensitively, so a field without a tag fails too.
func TestRequestKeysMatchScripts(t *testing.T) {
	for _, test := range []struct {
		body     string
		expected any
	}{
		{`{"name":"friday","nick":"alice","flags":{"game":"bingo"}}`, openRequest{"friday", "alice", map[string]string{"game": "bingo"}}},
		{`{"table":"friday#ab","nick":"bob","watch":true,"witness":true}`, joinRequest{"friday#ab", "bob", true, true}},
		{`{"id":"ab"}`, resumeRequest{"ab"}},
		{`{"open":true}`, guestAccessRequest{true}},
		{`{"rules":"90","deck":90,"count":6}`, printBatch{Format: ticket.Ball90.Format(), Count: 6}},
		{`{"round":1,"prizes":[{"pattern":{"name":"line"},"award":"cake"}]}`, startRequest{Round: 1, Prizes: []bingo.Prize{{Pattern: ticket.Pattern{Name: "line"}, Award: "cake"}}}},
		{`{"round":1,"ball":2}`, callRequest{1, 2}},
		{`{"round":1,"rules":"75"}`, startRequest{Round: 1, Style: ticket.Ball75}},
		{`{"rules":"75"}`, formatRequest{ticket.Ball75}},
		{`{"nick":"bob"}`, nickRequest{"bob"}},
		{`{"keep_seat":true}`, leaveRequest{true}},
		{`{"on":true}`, toggleRequest{true}},
		{`{"seconds":1.5}`, paceRequest{1.5}},
		{`{"max_guest_tickets":2,"locked":true}`, joinPolicyRequest{2, true}},
		{`{"name":"carol","tickets":2}`, guestRequest{"carol", 2}},
		{`{"ticket":1,"marks":"010"}`, countRequest{1, "010"}},
		{`{"code":"1234"}`, transferRequest{"1234"}},
		{`{"code":"00ff","digits":"1 2"}`, cutRequest{"00ff", "1 2"}},
		{`{"serials":"1-6"}`, serialsRequest{"1-6"}},
		{`{"round":1,"ply":2,"move":"e2e4"}`, chessMoveRequest{1, 2, "e2e4"}},
		{`{"wager":"big","stake":5}`, dice.PlaceBet{Wager: "big", Stake: 5}},
		{`{"seat":1,"index":2}`, diceCheckRequest{1, 2}},
	} {
		decoded := reflect.New(reflect.TypeOf(test.expected))
		err := json.Unmarshal([]byte(test.body), decoded.Interface(), json.RejectUnknownMembers(true))
		if actual := decoded.Elem().Interface(); err != nil || !reflect.DeepEqual(actual, test.expected) {
			t.Errorf("%s decodes to %#v (error %v), expected %#v", test.body, actual, err, test.expected)
		}
	}
}
