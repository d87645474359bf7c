/* A series of rosters: who joins, departs and vanishes, the three modes of a
 * Close, and the successor that each node follows. See docs/model.md.
 *
 * Every execution is finite. So no state is stranded if each state either has a step
 * that the protocol guarantees, or is the end of the table. */

#include "series_state.pml"

#define IS_COMMITTED(node) HAS(nodes[node].known_deals, nodes[node].slot)
/* See hasPlayedAfter in game/epoch.go. */
#define HAS_PLAYED_AFTER(node, child) ((nodes[node].known_deals & epochs[child].later_slots) != 0)

#include "series_properties.pml"

/* Sets index to any member of set, or blocks if set is empty. */
#define CHOOSE(index, set) \
	if \
	:: (set) != 0 -> options = (set); \
		do \
		:: HAS(options, index) -> break \
		:: options >> (index + 1) != 0 -> index++ \
		od; \
		options = 0 \
	fi

int options;
byte awaited_epoch; /* the next step must open it; see hostile_seats */
byte choice, chosen_mode, chosen_seats; /* 0 between steps */

/* Adds the epoch that a Close of slot defines. No seats mean the end of the table. */
inline add_successor(close_slot, close_mode, close_author, close_seats) {
	child = epoch_count;
	epochs[child].seats = close_seats;
	epochs[child].parent = EPOCH_OF(close_slot);
	epochs[child].ancestors = epochs[EPOCH_OF(close_slot)].ancestors | BIT(EPOCH_OF(close_slot));
	epochs[child].closed_slot = close_slot;
	epochs[child].mode = close_mode;
	epochs[child].author = close_author;
	epochs[child].denies_vote = close_mode == BY_DEPARTURES && !IS_PLANTED(NO_DENIED_VOTE) && IS_MAJORITY(~abstainers[close_slot], SEATS_OF(close_slot));
	epochs[child].owner = (HAS(epochs[child].seats, 0) -> 0 : close_author);
	epochs[child].first_round = (epochs[child].seats == 0 -> ROUNDS + 1 : ROUND_OF(close_slot) + (close_mode == FORCED));
	printf("node %d closes slot %d in mode %d: epoch %d has seats %d\n", close_author, close_slot, close_mode, child, epochs[child].seats);
	epochs[child].later_slots = (close_mode == FORCED && ROUND_OF(close_slot) < ROUNDS) << (close_slot + 1);
	epoch_count++;
	for (child : 1 .. epoch_count - 1) {
		for (epoch : 1 .. epoch_count - 1) {
			if
			:: epochs[child].mode == FORCED && epoch != child && HAS(epochs[epoch].ancestors, epochs[child].parent) && !HAS(epochs[epoch].ancestors, child) ->
				epochs[child].later_slots = epochs[child].later_slots | (BIT(ROUNDS) - 1) << SLOT(epoch, 1)
			:: else
			fi
		}
	}
}

/* Adds the hostile Accepts that a certificate needs: if possible, only those that no Depart denies. */
inline complete_certificate(decided) {
	voters[decided] = voters[decided] | SEATS_OF(decided) & (IS_MAJORITY(voters[decided], SEATS_OF(decided)) -> 0 :
		(IS_MAJORITY(voters[decided] | HOSTILE & ~abstainers[decided], SEATS_OF(decided)) -> HOSTILE & ~abstainers[decided] : HOSTILE))
}

/* A seat counts as a voter from when it enters a slot. It can later turn out to
 * have cast no vote, unless the slot's certificate needs it. */
#define CAN_WITHDRAW(seat, slot) (!HAS(dealt_slots | closed_slots, slot) || IS_MAJORITY(voters[slot] & ~BIT(seat) | HOSTILE, SEATS_OF(slot)))

inline withdraw_vote(withdrawn) {
	voters[withdrawn] = voters[withdrawn] & ~BIT(_pid);
	if
	:: HAS(dealt_slots | closed_slots, withdrawn) -> complete_certificate(withdrawn)
	:: else
	fi
}

/* The seats that a Close by departures may count. */
#define COUNTED(slot) (IS_PLANTED(ANY_DEPART_COUNTS) -> departed & SEATS_OF(slot) : abstainers[slot])

/* See FindSeniorSeat and checkCloseAuthority in game/internal/membership/closing.go. */
#define IS_SENIOR(seat, slot, gone) \
	(HAS(gone, epochs[EPOCH_OF(slot)].owner) -> FIRST_OF(SEATS_OF(slot) & CALLERS & ~(gone)) == BIT(seat) : seat == epochs[EPOCH_OF(slot)].owner)
#define MAY_CLOSE_BY_DEPARTURES(seat, slot) \
	(HAS(SEATS_OF(slot) & ~COUNTED(slot), seat) && (IS_PLANTED(ANY_SEAT_CLOSES) || IS_SENIOR(seat, slot, COUNTED(slot))) && \
	IS_MAJORITY(COUNTED(slot) | BIT(seat), SEATS_OF(slot)))

#define UNDECIDED_SLOTS (certified_slots & ~dealt_slots & ~closed_slots)

/* These describe the node that runs the process. */
#define SELF       nodes[_pid]
#define ROSTER     epochs[SELF.epoch].seats
#define OWNER      epochs[SELF.epoch].owner
#define IS_PLAYING (SELF.slot != NO_SLOT && HAS(ROSTER, _pid))

/* An honest node's guards. update_guards computes them, because Promela expressions have no loops. */
typedef Guards {
	short deals, results; /* the slots whose final deal, or whose result, it can receive */
	byte closes;          /* the successors that it can open */
	byte planned_seats;   /* see planClosing in game/owner.go */
	byte rivals;          /* the nodes that have followed fewer forced Closes */
	byte close_modes      /* in which it can close its roster */
}
Guards guards[NODES];

hidden byte has_quorum, keys, applicants, seats, is_due, has_guaranteed_step;

/* See followForcedCloseIfDue in game/forced.go. A seat with a majority and no caller has its user's consent. */
inline compute_follow_guard() {
	members = nodes[node].reachable & ~BIT(epochs[child].author) |
		(IS_COMMITTED(node) && !IS_PLANTED(FOLLOW_IGNORES_KEYS) -> nodes[node].handed_keys : 0);
	is_due = epochs[child].parent == epoch ||
		!IS_PLANTED(NO_ANCESTOR_FOLLOW) && slot != NO_SLOT && HAS(epochs[epoch].ancestors, epochs[child].parent) &&
		epochs[nodes[node].successors[epochs[child].parent]].mode != FORCED;
	is_due = is_due && !HAS_PLAYED_AFTER(node, child) &&
		(IS_PLANTED(ALWAYS_FOLLOW) || !HAS(seats, node) || !IS_MAJORITY(members, seats) ||
		(seats & CALLERS & ~departed & ~BIT(epochs[child].author)) == 0 && !IS_COMMITTED(node))
}

/* A message is guaranteed to arrive only if a live node holds it, or the live seats can produce it. */
inline compute_receive_guards() {
	has_quorum = slot != NO_SLOT && IS_MAJORITY(nodes[node].players, seats) && (nodes[node].players & CALLERS) != 0;
	keys = 0;
	for (peer : 0 .. NODES - 1) {
		keys = keys | (HAS(nodes[node].players, peer) && IS_COMMITTED(peer) -> BIT(peer) | nodes[peer].handed_keys : 0)
	}
	guards[node].deals = nodes[node].reached_slots & ~nodes[node].known_deals & (dealt_slots | UNDECIDED_SLOTS);
	guards[node].results = nodes[node].known_deals & ~nodes[node].known_results & openable_slots;
	has_guaranteed_step = has_guaranteed_step || (guards[node].deals & (live_deals | has_quorum << slot)) != 0 ||
		(guards[node].results & (live_results | IS_MAJORITY(keys, seats) << slot)) != 0;
	for (child : 1 .. epoch_count - 1) {
		is_due = !HAS(nodes[node].opened_epochs, child) && HAS(nodes[node].reached_slots, epochs[child].closed_slot);
		if
		:: is_due && epochs[child].mode == FORCED -> compute_follow_guard()
		:: else
		fi;
		guards[node].closes = guards[node].closes | is_due << child;
		has_guaranteed_step = has_guaranteed_step || is_due && (HAS(live_epochs, child) || has_quorum && epochs[child].closed_slot == slot)
	}
}

/* See sendCloseIfDue in game/owner.go, and forceSuccessorIfDue in game/forced.go. */
inline compute_close_guards() {
	applicants = 0;
	for (peer : 0 .. NODES - 1) {
		applicants = applicants | (HAS(LIVE & ~seats, peer) && nodes[peer].epoch == epoch) << peer;
		guards[node].rivals = guards[node].rivals | (!IS_PLANTED(FORCE_COUNTS_RIVALS) && nodes[peer].forced_count < nodes[node].forced_count) << peer
	}
	/* A seat is known to have vanished only once it has missed the end of a round. */
	members = departed | (ROUND_OF(slot) > epochs[epoch].first_round -> vanished : 0);
	guards[node].planned_seats = seats & ~members | applicants;
	is_due = !IS_COMMITTED(node) && (guards[node].planned_seats != seats || joined != ALL_NODES);
	guards[node].close_modes = (is_due && HAS(UNDECIDED_SLOTS, slot) && IS_SENIOR(node, slot, members)) << PROPOSED |
		(is_due && MAY_CLOSE_BY_DEPARTURES(node, slot) && (!IS_MAJORITY(~COUNTED(slot), seats) || CAN_WITHDRAW(node, slot))) << BY_DEPARTURES;

	members = LIVE & ~guards[node].rivals | (!IS_COMMITTED(node) -> 0 : (IS_PLANTED(FORCE_COUNTS_DEPARTED) -> departed : nodes[node].handed_keys));
	if
	:: !IS_PLANTED(NO_FORCED_CLOSE) && node == epochs[epoch].owner && !IS_MAJORITY(members, seats) ->
		guards[node].close_modes = guards[node].close_modes | BIT(FORCED)
	:: else
	fi;
	has_guaranteed_step = has_guaranteed_step || HAS(guards[node].close_modes, FORCED) ||
		HAS(guards[node].close_modes, BY_DEPARTURES) && guards[node].planned_seats != seats && !IS_MAJORITY(~COUNTED(slot), seats)
}

inline update_guards() {
	update_derived_state();
	has_guaranteed_step = false;
	for (node : 0 .. NODES - 1) {
		guards[node].deals = 0;
		guards[node].results = 0;
		guards[node].closes = 0;
		guards[node].planned_seats = 0;
		guards[node].rivals = 0;
		guards[node].close_modes = 0;
		epoch = nodes[node].epoch;
		slot = nodes[node].slot;
		seats = epochs[epoch].seats;
		if
		:: HAS(LIVE, node) ->
			compute_receive_guards();
			if
			:: awaited_epoch != 0 ->
				guards[node].deals = 0;
				guards[node].results = 0;
				guards[node].closes = guards[node].closes & BIT(awaited_epoch)
			:: awaited_epoch == 0 && slot != NO_SLOT && HAS(seats, node) && epoch_count < EPOCHS -> compute_close_guards()
			:: else
			fi
		:: else
		fi
	}
	if
	:: HOSTILE == 0 && !has_guaranteed_step -> check_series_ends()
	:: else
	fi;
	choice = 0;
	chosen_mode = 0;
	chosen_seats = 0
}

inline open_successor(successor) {
	printf("node %d opens epoch %d\n", _pid, successor);
	SELF.opened_epochs = SELF.opened_epochs | BIT(successor)
}

/* See sendKeyHandover in game/bingo/key_handover.go. */
inline hand_over_key() {
	SELF.handover_slot = SELF.slot;
	SELF.recipients = ROSTER & ~departed & ~BIT(_pid);
	check_key_secrecy(SELF.slot)
}

/* The slots, as a set, that the node can state in its Depart. The one after its own means that it abstains in neither. */
#define DEPART_SLOTS (BIT(SELF.slot + 1) | CAN_WITHDRAW(_pid, SELF.slot) << SELF.slot | \
	(ROUND_OF(SELF.slot) > epochs[SELF.epoch].first_round && CAN_WITHDRAW(_pid, SELF.slot) && CAN_WITHDRAW(_pid, SELF.slot - 1) -> BIT(SELF.slot - 1) : 0))

inline count_absence() {
	absence_count++;
	absent_nodes = absent_nodes | BIT(_pid)
}

/* See departIfReady and sendDepart in game/presence.go. */
inline depart() {
	printf("node %d departs, and abstains from slot %d on\n", _pid, choice);
	count_absence();
	departed = departed | BIT(_pid);
	SELF.has_voted_last = EPOCH_OF(choice) != SELF.epoch;
	SELF.depart_slot = choice - SELF.has_voted_last;
	for (slot : choice .. SELF.slot) {
		withdraw_vote(slot)
	}
	if
	:: IS_COMMITTED(_pid) && !IS_PLANTED(NO_KEY_HANDOVER) -> hand_over_key()
	:: else
	fi
}

/* Seats the latecomer, which has fetched the messages of this node. */
inline admit_latecomer() {
	joined = ALL_NODES;
	nodes[SEATS].opened_epochs = SELF.opened_epochs;
	nodes[SEATS].known_deals = SELF.known_deals;
	nodes[SEATS].known_results = SELF.known_results;
	select_successors(SEATS);
	node = SEATS;
	locate_node()
}

inline close_roster() {
	if
	:: chosen_seats != 0 -> admit_latecomer()
	:: else
	fi;
	chosen_seats = chosen_seats | guards[_pid].planned_seats;
	if
	:: choice == PROPOSED ->
		complete_certificate(SELF.slot);
		closed_slots = closed_slots | BIT(SELF.slot);
		add_successor(SELF.slot, PROPOSED, _pid, chosen_seats);
		WITNESS(proposed, true)
	:: choice == BY_DEPARTURES ->
		if
		:: IS_MAJORITY(~COUNTED(SELF.slot), ROSTER) -> withdraw_vote(SELF.slot)
		:: else
		fi;
		add_successor(SELF.slot, BY_DEPARTURES, _pid, chosen_seats);
		open_successor(epoch_count - 1);
		WITNESS(by_departures, true)
	:: choice == FORCED -> /* the user's Continue */
		check_force(_pid);
		add_successor(SELF.slot, FORCED, _pid, chosen_seats & LIVE & ~guards[_pid].rivals);
		open_successor(epoch_count - 1)
	fi
}

/* The opener remains, unless it is hostile. Honest seats that cannot call are symmetric, so they are first absent in order. */
#define MAY_BE_ABSENT (awaited_epoch == 0 && _pid != 0 && HAS(LIVE, _pid) && IS_PLAYING && absence_count < ABSENCES && \
	(_pid == SEATS || HAS(absent_nodes | CALLERS | HOSTILE, _pid - 1)))

active [NODES] proctype honest_node() provided (!HAS(HOSTILE, _pid) && joined != 0) {
end:
	do
	:: atomic {
		if
		:: CHOOSE(choice, guards[_pid].deals); d_step {
			printf("node %d has the final deal of slot %d\n", _pid, choice);
			complete_certificate(choice);
			dealt_slots = dealt_slots | BIT(choice);
			SELF.known_deals = SELF.known_deals | BIT(choice)
		}
		:: CHOOSE(choice, guards[_pid].results); d_step {
			printf("node %d has the result of slot %d\n", _pid, choice);
			SELF.known_results = SELF.known_results | BIT(choice)
		}
		:: CHOOSE(choice, guards[_pid].closes); d_step {
			if
			:: epochs[choice].mode == FORCED && HAS(ROSTER, _pid) -> check_follow(_pid, choice)
			:: else
			fi;
			awaited_epoch = 0;
			open_successor(choice)
		}
		:: CHOOSE(choice, guards[_pid].close_modes);
			if
			:: joined != ALL_NODES -> chosen_seats = BIT(SEATS)
			:: guards[_pid].planned_seats != ROSTER || choice == FORCED
			fi;
			d_step { close_roster(); skip }
		:: MAY_BE_ABSENT -> CHOOSE(choice, DEPART_SLOTS); d_step { depart(); skip }
		:: d_step { MAY_BE_ABSENT -> printf("node %d vanishes\n", _pid); count_absence(); vanished = vanished | BIT(_pid) }
		:: d_step { awaited_epoch == 0 && HAS(vanished, _pid) -> printf("node %d is back\n", _pid); vanished = vanished & ~BIT(_pid) }
#if IS_PLANTED(EARLY_KEY_HANDOVER)
		:: d_step { IS_PLAYING && IS_COMMITTED(_pid) -> hand_over_key(); skip }
#endif
		fi;
		d_step {
			for (round : 0 .. ROUNDS - 1) {
				previous_slots[round] = SELF.reported_slots[round]
			}
			select_successors(_pid);
			node = _pid;
			locate_node();
			if
			:: HAS(LIVE, _pid) && IS_PLAYING -> voters[SELF.slot] = voters[SELF.slot] | BIT(_pid)
			:: else
			fi;
			update_guards();
			check_stays_finished(_pid);
			check_same_winners(_pid);
			check_commitments(_pid);
			check_observer_returns(_pid);
			skip
		}
	}
	od
}

#if HOSTILE != 0
/* The slots that some honest node has reached. It accepts no message of a later one. */
#define REACHED_BY(node) (node < NODES && !HAS(HOSTILE, node) -> nodes[node % NODES].reached_slots : 0)
#define REACHED_SLOTS    (REACHED_BY(0) | REACHED_BY(1) | REACHED_BY(2) | REACHED_BY(3) | REACHED_BY(4) | REACHED_BY(5))

/* Where only hostile seats can close the roster, their Departs only restrict and convict them. */
#define MAY_DEPART ((CALLERS & ~HOSTILE) != 0 || HOSTILE != 1 -> HOSTILE & ~departed : 0)

byte signer;

/* A hostile seat signs any valid Depart or Close, for any round. complete_certificate signs its Accepts.
 * A forced or proposed Close has no effect until some node opens it, so it is signed just before. */
active proctype hostile_seats() provided (joined != 0 && awaited_epoch == 0) {
end:
	do
	:: atomic {
		CHOOSE(signer, (epoch_count < EPOCHS -> HOSTILE : MAY_DEPART));
		CHOOSE(choice, REACHED_SLOTS);
		if
		:: HAS(SEATS_OF(choice) & MAY_DEPART, signer) ->
			departed = departed | BIT(signer);
			nodes[signer].depart_slot = choice;
			if
			:: ROUND_OF(choice) == ROUNDS -> nodes[signer].has_voted_last = true
			:: ROUND_OF(choice) < ROUNDS && !HAS(REACHED_SLOTS, choice + 1) -> nodes[signer].depart_slot++
			:: skip
			fi;
			printf("node %d departs, and abstains from slot %d on\n", signer, nodes[signer].depart_slot + nodes[signer].has_voted_last)
		:: epoch_count < EPOCHS && HAS(SEATS_OF(choice), signer) && HAS(CALLERS, signer) && HAS(UNDECIDED_SLOTS, choice) -> chosen_mode = PROPOSED
		:: epoch_count < EPOCHS && MAY_CLOSE_BY_DEPARTURES(signer, choice) -> chosen_mode = BY_DEPARTURES
		:: epoch_count < EPOCHS && signer == epochs[EPOCH_OF(choice)].owner -> chosen_mode = FORCED
		:: else
		fi;
		if
		:: chosen_mode != 0 ->
			/* The successor has the hostile seats and any others, or it is the end. */
			do
			:: chosen_seats == 0 || (chosen_seats & HOSTILE) == HOSTILE -> break
			:: chosen_seats < ALL_NODES -> chosen_seats++
			od
		:: else
		fi;
		d_step {
			if
			:: chosen_mode == PROPOSED ->
				complete_certificate(choice);
				closed_slots = closed_slots | BIT(choice)
			:: else
			fi;
			if
			:: chosen_mode != 0 -> add_successor(choice, chosen_mode, signer, chosen_seats)
			:: else
			fi;
			awaited_epoch = (chosen_mode == FORCED || chosen_mode == PROPOSED -> epoch_count - 1 : 0);
			joined = joined | chosen_seats;
			signer = 0;
			update_guards()
		}
	}
	od
}
#endif

init {
	d_step {
		joined = BIT(SEATS) - 1;
		epochs[0].seats = joined;
		epochs[0].first_round = 1;
		voters[0] = joined & ~HOSTILE;
		for (node : 0 .. NODES - 1) {
			nodes[node].opened_epochs = 1;
			locate_node()
		}
		update_guards()
	}
}
