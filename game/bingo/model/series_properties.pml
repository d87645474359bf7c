/* The properties of the series. Each asserted variable names one in Spin's report. */

hidden byte same_winners, stays_finished, commitment_stands, majority_stays, observer_returns, key_secrecy, draw_survives_departures, series_ends;
hidden byte previous_slots[ROUNDS];

/* Prints "reached: name" the first time that condition holds. */
#define WITNESS(name, condition) \
	if \
	:: (condition) -> c_code { static int is_printed; if (!is_printed) puts("reached: " #name); is_printed = 1; } \
	:: else \
	fi

/* G5: a result that self has reported never changes, unless self only watched it under a forced Close that a majority has outplayed. */
inline check_stays_finished(self) {
	for (round : 0 .. ROUNDS - 1) {
		stays_finished = previous_slots[round] == NO_SLOT || previous_slots[round] == nodes[self].reported_slots[round] ||
			((BIT(EPOCH_OF(previous_slots[round])) | epochs[EPOCH_OF(previous_slots[round])].ancestors) & outplayed_epochs & ~voted_epochs) != 0;
		assert(stays_finished)
	}
}

/* Self stays under a forced Close that a majority has outplayed only if it has voted there. */
inline check_observer_returns(self) {
	members = BIT(nodes[self].epoch) | epochs[nodes[self].epoch].ancestors;
	observer_returns = (members & outplayed_epochs & ~voted_epochs) == 0;
	assert(observer_returns);
	WITNESS(refuted, (nodes[self].opened_epochs & refuted_epochs) != 0)
}

/* G5: two nodes report different winners only in different rosters, and only after
 * a forced Close, a conviction, or a hostile seat's rival of another Close by departures. */
inline check_same_winners(self) {
	members = has_conviction;
	for (epoch : 1 .. epoch_count - 1) {
		for (child : 1 .. epoch_count - 1) {
			members = members || child != epoch && HAS(HOSTILE, epochs[child].author) && epochs[child].parent == epochs[epoch].parent &&
				epochs[child].mode == BY_DEPARTURES && epochs[epoch].mode == BY_DEPARTURES
		}
	}
	for (peer : 0 .. NODES - 1) {
		for (round : 0 .. ROUNDS - 1) {
			same_winners = nodes[self].reported_slots[round] == NO_SLOT || nodes[peer].reported_slots[round] == NO_SLOT ||
				nodes[self].reported_slots[round] == nodes[peer].reported_slots[round];
			WITNESS(forced_fork, !same_winners && !members);
			same_winners = same_winners ||
				nodes[self].epoch != nodes[peer].epoch && (members || nodes[self].forced_count + nodes[peer].forced_count > 0);
			assert(same_winners)
		}
	}
}

/* G5: no Close but a forced one replaces a round that self knows to be committed, unless a seat is convicted
 * and self has a result in the successor. */
inline check_commitments(self) {
	for (epoch : 0 .. epoch_count - 1) {
		child = nodes[self].successors[epoch];
		commitment_stands = child == 0 || epochs[child].mode == FORCED || !HAS(nodes[self].known_deals, epochs[child].closed_slot) ||
			has_conviction && HAS(revealed_epochs, child);
		assert(commitment_stands);
		WITNESS(fork_with_conviction, child != 0 && epochs[child].mode != FORCED && HAS(nodes[self].known_results, epochs[child].closed_slot));
		WITNESS(finished_after_force, child != 0 && epochs[child].mode == FORCED && HAS(nodes[self].known_results, epochs[child].closed_slot))
	}
	slot = nodes[self].reported_slots[ROUNDS - 1];
	WITNESS(latecomer_played, self == SEATS && slot != NO_SLOT && HAS(voters[slot], self))
}

/* G5: checked before self, a seat other than the owner, follows a forced Close. */
inline check_follow(self, forced) {
	epoch = nodes[self].epoch;
	members = nodes[self].reachable & ~BIT(epochs[forced].author);
	majority_stays = !IS_MAJORITY(members, epochs[epoch].seats) || (members & CALLERS) == 0 || nodes[self].slot == NO_SLOT;
	assert(majority_stays);
	commitment_stands = !IS_COMMITTED(self) || !IS_MAJORITY(members | nodes[self].handed_keys, epochs[epoch].seats);
	assert(commitment_stands);
	WITNESS(followed, true)
}

/* G8: checked before self, the owner, abandons a round. Seats that depart from a draw never cause that. */
inline check_force(self) {
	members = nodes[self].players;
	for (peer : 0 .. NODES - 1) {
		members = members | (HAS(departed, peer) && nodes[peer].slot == nodes[self].slot && IS_COMMITTED(peer)) << peer
	}
	draw_survives_departures = !IS_COMMITTED(self) || !IS_MAJORITY(members, epochs[nodes[self].epoch].seats);
	assert(draw_survives_departures);
	WITNESS(forced, true)
}

/* G2: the hostile seats hold their own shares, and each that was handed to one of them. */
inline check_key_secrecy(dealt) {
	members = HOSTILE;
	for (peer : 0 .. NODES - 1) {
		members = members | ((nodes[peer].recipients & HOSTILE) != 0 && nodes[peer].handover_slot == dealt) << peer
	}
	key_secrecy = !IS_MAJORITY(members, SEATS_OF(dealt)) || !IS_MAJORITY(~HOSTILE & ~departed, SEATS_OF(dealt));
	assert(key_secrecy);
	WITNESS(key_handed_over, true);
	WITNESS(hostile_threshold, IS_MAJORITY(members, SEATS_OF(dealt)))
}

/* G8: checked when no guaranteed step remains. The table is over for each live node, unless that
 * has played on after a forced Close: it is then in a roster with neither the opener nor a majority. */
inline check_series_ends() {
	members = LIVE & CHECKED;
	for (peer : 0 .. NODES - 1) {
		members = members & ~((nodes[peer].slot == NO_SLOT) << peer);
		for (child : 1 .. epoch_count - 1) {
			members = members & ~((epochs[child].mode == FORCED && nodes[peer].successors[epochs[child].parent] != child && HAS_PLAYED_AFTER(peer, child)) << peer)
		}
	}
	series_ends = members == 0;
	assert(series_ends);
	WITNESS(ended, true)
}
