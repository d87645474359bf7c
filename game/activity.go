package game

import (
	"cmp"
	"slices"
)

// An activity is what the seats have signed under one roster. It outlasts the
// eviction of their messages, and every roster has one, so it uses no map.
type activity struct {
	messageCounts []int32      // by seat
	votes         []roundVotes // by ascending round
	ownerRound    int          // the highest in which seat 0 has a valid message
}

// A roundVotes has the seats that sent a message with [KindSpec.IsVote] in one round.
type roundVotes struct {
	round int
	seats SeatSet
}

func (a *activity) addMessage(seat int) {
	a.messageCounts = append(a.messageCounts, make([]int32, max(0, seat+1-len(a.messageCounts)))...)
	a.messageCounts[seat]++
}

func (a *activity) countMessages(seat int) int {
	if seat >= len(a.messageCounts) {
		return 0
	}
	return int(a.messageCounts[seat])
}

func (a *activity) searchVotes(round int) (index int, found bool) {
	return slices.BinarySearchFunc(a.votes, round, func(v roundVotes, round int) int { return cmp.Compare(v.round, round) })
}

func (a *activity) addVote(seat, round int) {
	index, found := a.searchVotes(round)
	if !found {
		a.votes = slices.Insert(a.votes, index, roundVotes{round: round})
	}
	a.votes[index].seats |= NewSeatSet(seat)
}

func (a *activity) hasVoted(seat, round int) bool {
	index, found := a.searchVotes(round)
	return found && a.votes[index].seats.Has(seat)
}

// findLastVoteRound returns the last round in which seat has voted. It returns 0
// if there is none, or if seat is negative.
func (a *activity) findLastVoteRound(seat int) int {
	for _, v := range slices.Backward(a.votes) {
		if seat >= 0 && v.seats.Has(seat) {
			return v.round
		}
	}
	return 0
}
