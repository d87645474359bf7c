/* The parameters and the state of the series model. */

#ifndef SEATS
#define SEATS 3 /* of the first roster; node 0 is the opener */
#endif
#ifndef LATECOMERS
#define LATECOMERS 1
#endif
#ifndef HOSTILE
#define HOSTILE 0 /* a set of nodes */
#endif
#ifndef CALLERS
#define CALLERS 1 /* the set of nodes on the whitelist of callers */
#endif
#ifndef ABSENCES
#define ABSENCES 2 /* how many times, in total, honest nodes depart or vanish */
#endif
#ifndef EPOCHS
#define EPOCHS 7 /* the first roster, and one for each Close; at most 7 */
#endif
#ifndef CHECKED
#define CHECKED ALL_NODES /* the set of nodes for which the table must end */
#endif
#ifndef PLANT
#define PLANT 0 /* a set of the wrong rules below */
#endif

#define ANY_DEPART_COUNTS     1
#define ANY_SEAT_CLOSES       2
#define CLOSE_OVERRIDES_DEAL  4
#define ALWAYS_FOLLOW         8
#define NO_REFUTATION         16
#define NO_KEY_HANDOVER       32
#define EARLY_KEY_HANDOVER    64
#define NO_FORCED_CLOSE       128
#define NO_DENIED_VOTE        256
#define IGNORE_REVEALED       512
#define FOLLOW_IGNORES_KEYS   1024
#define FORCE_COUNTS_DEPARTED 2048
#define FORCE_COUNTS_RIVALS   4096
#define NO_ANCESTOR_FOLLOW    8192
#define NO_ANCESTOR_DENIAL    16384
#define OVERRIDE_FOLLOWED     32768
#define REFUTE_AFTER_VOTE     65536
#define IS_PLANTED(rule) ((PLANT & (rule)) != 0)

#define NODES  (SEATS + LATECOMERS)
#define ROUNDS 2
#define ALL_NODES (BIT(NODES) - 1)

#define BIT(index)      (1 << (index))
#define HAS(set, index) (((set) >> (index)) & 1)
#define COUNT(set)      (HAS(set, 0) + HAS(set, 1) + HAS(set, 2) + HAS(set, 3) + HAS(set, 4) + HAS(set, 5))

/* The modes of a Close, in order of precedence. The first roster has mode 0. */
#define FORCED        1
#define PROPOSED      2
#define BY_DEPARTURES 3

/* A slot is one round of one epoch. It has at most one deal, so it identifies the winners. */
#define SLOT(epoch, round) ((epoch) * ROUNDS + (round) - 1)
#define EPOCH_OF(slot)     ((slot) / ROUNDS)
#define ROUND_OF(slot)     ((slot) % ROUNDS + 1)
#define SLOTS              (EPOCHS * ROUNDS)
#define NO_SLOT            15

/* Epoch 0 is the first roster. Each other is the successor that one Close defines. */
typedef Epoch {
	byte parent, mode, author;
	byte closed_slot; /* of parent */
	byte first_round; /* above ROUNDS if the Close ends the table */
	byte seats, owner;
	bool denies_vote; /* its Close states that author cast no vote in closed_slot */
	byte ancestors;
	short later_slots /* that follow closed_slot in parent or in its other successors */
}
Epoch epochs[EPOCHS];
byte epoch_count = 1;

/* Sets of slots. */
short dealt_slots;    /* a deal is final */
short closed_slots;   /* a proposed Close is final */
byte voters[SLOTS];   /* the seats that may have signed an Accept; see withdraw_vote */

typedef Node {
	byte opened_epochs;
	short known_deals, known_results; /* sets of slots */
	byte successors[EPOCHS];          /* the child that it follows, or 0 */
	byte depart_slot;                 /* the scope and the round of its Depart; see has_voted_last */
	byte has_voted_last;              /* its Depart states a round after the last */
	byte handover_slot, recipients;

	/* update_derived_state computes the rest. */
	byte epoch, slot;                 /* slot is NO_SLOT once the table is over */
	byte reported_slots[ROUNDS];      /* whose winners it reports, or NO_SLOT */
	byte forced_count;                /* the forced Closes on its path */
	short reached_slots;
	byte players;                     /* the live seats that are playing its slot */
	byte handed_keys;                 /* the seats that have handed it their share of that slot */
	byte reachable                    /* the live seats of its epoch that have followed no more forced Closes */
}
Node nodes[NODES];

/* Sets of nodes. */
byte joined, vanished, departed;
#define LIVE (joined & ~vanished & ~departed & ~HOSTILE)

byte absence_count, absent_nodes; /* so far */
bool has_conviction; /* a hostile seat has signed an Accept that its Depart or Close denies */

/* update_derived_state computes these. */
byte abstainers[SLOTS];
short certified_slots;                /* the hostile seats can complete a majority's Accepts */
short openable_slots;                 /* the hostile seats can complete a threshold of shares */
short live_deals, live_results;       /* known to a live node */
byte live_epochs;                     /* opened by a live node */

#define SEATS_OF(slot)          epochs[EPOCH_OF(slot)].seats
#define IS_MAJORITY(set, seats) (2 * COUNT((set) & (seats)) > COUNT(seats))
#define FIRST_OF(set)           ((set) & -(set))

hidden byte node, peer, epoch, child, best, round, slot, members, revealed_epochs, voted_epochs, outplayed_epochs, refuted_epochs;

/* See isOverridden and hasPrecedenceOver in game/epoch.go. A draw is one step here, so a revealed round is a finished one. */
#define IS_OVERRIDDEN(node, child) \
	(HAS(refuted_epochs, child) || !IS_PLANTED(CLOSE_OVERRIDES_DEAL) && epochs[child].mode != FORCED && HAS(nodes[node].known_deals, epochs[child].closed_slot) && \
	(HAS(nodes[node].known_results, epochs[child].closed_slot) || !HAS(revealed_epochs, child)))
#define PRECEDENCE(child) (epochs[child].mode == FORCED -> 0 : (HAS(revealed_epochs, child) -> 1 : epochs[child].mode))

/* See isForcedCloseRefuted in game/refutation.go. */
inline find_refuted_epochs(self) {
	voted_epochs = 0;
	outplayed_epochs = 0;
	refuted_epochs = 0;
	for (slot : 0 .. epoch_count * ROUNDS - 1) {
		voted_epochs = voted_epochs | (HAS(voters[slot], self) -> BIT(EPOCH_OF(slot)) | epochs[EPOCH_OF(slot)].ancestors : 0)
	}
	for (child : 1 .. epoch_count - 1) {
		members = ROUND_OF(epochs[child].closed_slot) < ROUNDS && HAS(nodes[self].known_deals, epochs[child].closed_slot + 1);
		for (epoch : 1 .. epoch_count - 1) {
			members = members || epochs[epoch].parent == epochs[child].parent && HAS(revealed_epochs, epoch) &&
				(epochs[epoch].mode == PROPOSED || epochs[epoch].author != epochs[child].author)
		}
		outplayed_epochs = outplayed_epochs | (members && epochs[child].mode == FORCED && epochs[child].author != self) << child
	}
	refuted_epochs = (IS_PLANTED(NO_REFUTATION) -> 0 : (IS_PLANTED(REFUTE_AFTER_VOTE) -> outplayed_epochs : outplayed_epochs & ~voted_epochs))
}

/* See selectSuccessor in game/epoch.go. Node.successors changes only here. */
inline select_successors(self) {
	revealed_epochs = 0;
	for (slot : 0 .. epoch_count * ROUNDS - 1) {
		revealed_epochs = revealed_epochs | (HAS(nodes[self].known_results, slot) && !IS_PLANTED(IGNORE_REVEALED) ->
			BIT(EPOCH_OF(slot)) | epochs[EPOCH_OF(slot)].ancestors : 0)
	}
	find_refuted_epochs(self);
	for (epoch : 0 .. epoch_count - 1) {
		best = nodes[self].successors[epoch];
		best = (best != 0 && IS_OVERRIDDEN(self, best) && (!HAS(revealed_epochs, best) || HAS(refuted_epochs, best) || IS_PLANTED(OVERRIDE_FOLLOWED)) -> 0 : best);
		for (child : epoch + 1 .. epoch_count - 1) {
			best = (epochs[child].parent == epoch && HAS(nodes[self].opened_epochs, child) && !IS_OVERRIDDEN(self, child) &&
				(best == 0 || PRECEDENCE(child) < PRECEDENCE(best)) -> child : best)
		}
		nodes[self].successors[epoch] = best
	}
}

/* Walks the path that node follows. See findEpoch and computeProgress in game/epoch.go. */
inline locate_node() {
	for (round : 1 .. ROUNDS) {
		epoch = 0;
		do
		:: nodes[node].successors[epoch] != 0 && epochs[nodes[node].successors[epoch]].first_round <= round ->
			epoch = nodes[node].successors[epoch]
		:: else -> break
		od;
		nodes[node].reported_slots[round - 1] = (HAS(nodes[node].known_results, SLOT(epoch, round)) -> SLOT(epoch, round) : NO_SLOT)
	}
	epoch = 0;
	nodes[node].forced_count = 0;
	do
	:: nodes[node].successors[epoch] != 0 ->
		epoch = nodes[node].successors[epoch];
		nodes[node].forced_count = nodes[node].forced_count + (epochs[epoch].mode == FORCED)
	:: else -> break
	od;
	nodes[node].epoch = epoch;
	nodes[node].slot = NO_SLOT;
	nodes[node].reached_slots = 0;
	for (slot : 0 .. epoch_count * ROUNDS - 1) {
		if
		:: HAS(nodes[node].opened_epochs, EPOCH_OF(slot)) && ROUND_OF(slot) >= epochs[EPOCH_OF(slot)].first_round &&
			(ROUND_OF(slot) == epochs[EPOCH_OF(slot)].first_round || HAS(nodes[node].known_results, slot - 1)) ->
			nodes[node].reached_slots = nodes[node].reached_slots | BIT(slot);
			nodes[node].slot = (EPOCH_OF(slot) == epoch && !HAS(nodes[node].known_results, slot) -> slot : nodes[node].slot)
		:: else
		fi
	}
}

/* See abstainsIn and FindDeniedVote in game/internal/membership/departure.go. */
#define ABSTAINS_IN_SCOPE(node, slot) \
	(EPOCH_OF(nodes[node].depart_slot) == EPOCH_OF(slot) && nodes[node].depart_slot + nodes[node].has_voted_last <= (slot))
#define ABSTAINS_IN_ANCESTOR(node, slot) HAS(epochs[EPOCH_OF(slot)].ancestors, EPOCH_OF(nodes[node].depart_slot))

inline update_slot() {
	abstainers[slot] = 0;
	members = HOSTILE;
	for (node : 0 .. NODES - 1) {
		members = members | HAS(nodes[node].known_deals, slot) << node;
		if
		:: HAS(departed & SEATS_OF(slot), node) && (ABSTAINS_IN_SCOPE(node, slot) || ABSTAINS_IN_ANCESTOR(node, slot)) ->
			abstainers[slot] = abstainers[slot] | BIT(node);
			has_conviction = has_conviction ||
				HAS(voters[slot] & HOSTILE, node) && (ABSTAINS_IN_SCOPE(node, slot) || !IS_PLANTED(NO_ANCESTOR_DENIAL))
		:: else
		fi
	}
	certified_slots = certified_slots | IS_MAJORITY(voters[slot] | HOSTILE, SEATS_OF(slot)) << slot;
	openable_slots = openable_slots | IS_MAJORITY(members, SEATS_OF(slot)) << slot
}

inline update_contacts() {
	nodes[node].players = 0;
	nodes[node].handed_keys = 0;
	nodes[node].reachable = 0;
	members = LIVE & epochs[nodes[node].epoch].seats;
	for (peer : 0 .. NODES - 1) {
		nodes[node].players = nodes[node].players | (HAS(members, peer) && nodes[peer].slot == nodes[node].slot) << peer;
		nodes[node].reachable = nodes[node].reachable | (HAS(members, peer) && nodes[peer].forced_count <= nodes[node].forced_count) << peer;
		nodes[node].handed_keys = nodes[node].handed_keys |
			(HAS(nodes[peer].recipients, node) && nodes[peer].handover_slot == nodes[node].slot) << peer
	}
	if
	:: HAS(LIVE, node) ->
		live_deals = live_deals | nodes[node].known_deals;
		live_results = live_results | nodes[node].known_results;
		live_epochs = live_epochs | nodes[node].opened_epochs
	:: else
	fi
}

inline update_derived_state() {
	certified_slots = 0;
	openable_slots = 0;
	for (slot : 0 .. epoch_count * ROUNDS - 1) {
		update_slot()
	}
	for (child : 1 .. epoch_count - 1) {
		has_conviction = has_conviction || epochs[child].denies_vote && HAS(voters[epochs[child].closed_slot] & HOSTILE, epochs[child].author)
	}
	live_deals = 0;
	live_results = 0;
	live_epochs = 0;
	for (node : 0 .. NODES - 1) {
		update_contacts()
	}
}
