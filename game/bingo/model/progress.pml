/* The honest caller of the second term, and the progress properties. */

#if PROGRESS

bool is_relayed = true; /* every honest node holds what any of them holds or has signed */
bool is_given_up;       /* nothing is in flight, and the seats send Late for the caller's ballot */
bool has_promises;      /* the caller has the Promises that it waits for */
bool is_uninformed;     /* the caller knew no earlier Start when it proposed in its ballot */
short start_references; /* the certificates that its Start references */

#define CAN_BEGIN(n) (n == CALLER && (caller_ballot == 0 || is_given_up && caller_ballot < BALLOTS))

inline send_begin() {
	caller_ballot = MAX(SECOND_TERM, caller_ballot + 1);
	begin_ballot[CALLER] = caller_ballot;
	is_uninformed = false;
	start_references = 0
}

#define CAN_PROPOSE(n, s) (n == CALLER && BALLOT_OF(s) == caller_ballot && has_promises && IS_CANONICAL(s) && \
	(certificates[n] != 0 -> HAS_TOP_VALUE(n, s) : HAS(justified, s)))

/* Sets scratch to whether the caller can have a majority's Promises and know no earlier Start. */
inline check_uninformed() {
	count = EQUIVOCATORS;
	for (peer : 0 .. NODES - 1) {
		count = count + (TOP_BALLOT(promised[peer]) == caller_ballot && accepted[peer] == 0 && lock_ballot[peer] == 0)
	}
	scratch = starts[CALLER] == 0 && count >= MAJORITY
}

inline send_start(s) {
	check_uninformed();
	is_uninformed = scratch;
	start_references = certificates[CALLER] & WITH_VALUE(VALUE_OF(s)) & FROM(TOP_BALLOT(certificates[CALLER]));
	starts[CALLER] = starts[CALLER] | BIT(s);
	proposed = proposed | BIT(s)
}

inline collect_messages() {
	members = honestly_certified | start_references;
	level = 0;
	for (peer : 0 .. HONEST - 1) {
		members = members | certificates[peer];
		level = MAX(level, begin_ballot[peer])
	}
}

inline relay_messages() {
	collect_messages();
	for (peer : 0 .. HONEST - 1) {
		receive_certificates(peer, members);
		begin_ballot[peer] = level
	}
}

/* A caller that knows an earlier Start waits for each honest Promise, which brings the certificate of its lock. */
inline update_caller_promises() {
	has_promises = true;
	count = EQUIVOCATORS;
	for (peer : 0 .. NODES - 1) {
		scratch = TOP_BALLOT(promised[peer]) == caller_ballot;
		count = count + scratch;
		has_promises = has_promises && (peer >= HONEST || PLANT == NO_CALLER_WAIT ||
			scratch && lock_ballot[peer] <= TOP_BALLOT(certificates[CALLER]))
	}
	has_promises = has_promises && count >= MAJORITY;
	check_uninformed();
	has_promises = (has_promises || scratch) && proposed <= (UP_TO(caller_ballot) >> VALUES)
}

hidden byte is_quiescent, is_decided, ballot_ends, informed_ballot_decides, round_ends;

inline check_progress() {
	update_caller_promises();
	collect_messages();
	is_relayed = true;
	for (peer : 0 .. HONEST - 1) {
		is_relayed = is_relayed && begin_ballot[peer] == level &&
			(members & ~certificates[peer] & LIVE_CERTIFICATES(peer)) == 0
	}

	/* No honest node can take a step, so the faulty seats can make this state terminal. */
	is_quiescent = is_relayed && caller_ballot != 0;
	is_decided = false;
	is_given_up = false;
	if
	:: is_quiescent ->
		for (item : START(caller_ballot, 0) .. START(caller_ballot, END)) {
			is_quiescent = is_quiescent && !CAN_PROPOSE(CALLER, item);
			for (peer : 0 .. HONEST - 1) {
				is_quiescent = is_quiescent && !CAN_PROMISE(peer, caller_ballot) && !CAN_ACCEPT(peer, item);
				/* A Promise shows every seat that its author must refuse the Start. */
				is_given_up = is_given_up || HAS(proposed, item) && !IS_ELIGIBLE(peer, caller_ballot, VALUE_OF(item))
			}
		}
		/* Every honest seat confirms a certificate without a rival, and they are a majority. */
		for (item : 0 .. START_COUNT - 1) {
			is_decided = is_decided || HAS(members, item) && (proposed & RIVAL_STARTS(item)) == 0 &&
				KNOWS_NO_RIVAL(CALLER, item)
		}
		is_given_up = is_given_up && is_quiescent && !is_decided
	:: else
	fi;

	WITNESS(4, decided, is_quiescent && is_decided);
	WITNESS(5, given_up, is_given_up);
	ballot_ends = !is_quiescent || is_decided || is_given_up;
	assert(ballot_ends);
#if !PLANT /* A planted rule must defeat every ballot of the term, not only one. */
	informed_ballot_decides = !is_quiescent || is_decided || is_uninformed;
	assert(informed_ballot_decides);
#endif
	round_ends = !is_quiescent || is_decided || caller_ballot < MAX(BALLOTS, SECOND_TERM + 1);
	assert(round_ends)
}

#endif
