/* The rules of a seat. Parameter n is a node, b a ballot and s a Start. */

#define CALLER 0 /* the honest caller, if PROGRESS */

#if PROGRESS
byte caller_ballot; /* the honest caller's last Begin, or 0 before its election */
#define IS_BEGUN(b)          ((b) < SECOND_TERM || (b) <= caller_ballot)
#define HAS_HONEST_CALLER(b) ((b) >= SECOND_TERM)
#else
#define IS_BEGUN(b)          true
#define HAS_HONEST_CALLER(b) false
#endif

/* Receiving */

#define RIVAL_STARTS(s) (IN_BALLOT(BALLOT_OF(s)) & ~BIT(s))
#define KNOWS_NO_RIVAL(n, s) ((PLANT == NO_START_RIVAL || (starts[n] & RIVAL_STARTS(s)) == 0) && \
	(PLANT == NO_BEGIN_RIVAL || begin_ballot[n] <= BALLOT_OF(s)))

/* The ballot of the highest certificate that binds n in ballot b, or 0. */
#if PLANT == EVERY_CERTIFICATE_BINDS
#define BINDING_BALLOT(n, b) TOP_BALLOT(certificates[n])
#else
#define BINDING_BALLOT(n, b) (PLANT != NO_BALLOT_BINDING && certificates[n] & IN_BALLOT(b) -> (b) : \
	(PLANT != NO_LOCK) * lock_ballot[n])
#endif
/* Nothing binds n in ballot b, or it knows a certificate for value v that is as high as the one that does. */
#define IS_ELIGIBLE(n, b, v) ((certificates[n] & WITH_VALUE(v)) >= (BIT(BINDING_BALLOT(n, b) * VALUES) >> VALUES))

/* n has not accepted in the last ballot that it promised, and still may. A restart can erase a higher Begin. */
#define AWAITS_START(n) (accepted[n] <= (promised[n] >> VALUES) && (!TIMELY || promised[n] >= UP_TO(begin_ballot[n])))

/* A certificate enables a step if it leads to a Confirm or makes its value eligible. */
#define CAN_RECEIVE(n, s) (HAS(certified & ~certificates[n] & LIVE_CERTIFICATES(n), s) && (EAGER || \
	!HAS(final_values, VALUE_OF(s)) && KNOWS_NO_RIVAL(n, s) || \
	AWAITS_START(n) && HAS(promised[n], s) && !IS_ELIGIBLE(n, begin_ballot[n], VALUE_OF(s))))

/* No rule reads a certificate below the lock of n, or below its highest certificate once that lock is dead. */
#if REDUCE
#define LIVE_CERTIFICATES(n) FROM((AWAITS_START(n) -> lock_ballot[n] : TOP_BALLOT(certificates[n])))
#else
#define LIVE_CERTIFICATES(n) UP_TO(BALLOTS)
#endif

inline receive_starts(n, set) {
	starts[n] = starts[n] | (set);
	begin_ballot[n] = MAX(begin_ballot[n], TOP_BALLOT(starts[n]))
}

inline receive_certificates(n, set) {
	receive_starts(n, set);
	certificates[n] = certificates[n] | (set);
	for (item : 0 .. START_COUNT - 1) {
		if
		:: !PROGRESS && HAS(set, item) && KNOWS_NO_RIVAL(n, item) -> uncontested[n] = uncontested[n] | BIT(item)
		:: else
		fi
	}
}

/*
 * A timely deadline: the Begin of b reaches every honest node, and their
 * Accepts below b come back to n. Otherwise it has no effect.
 */
inline wait_for_round_trip(n, b) {
#if TIMELY && PLANT != NO_PROMISE_WAIT
	for (peer : 0 .. HONEST - 1) {
		begin_ballot[peer] = MAX(begin_ballot[peer], b)
	}
	receive_certificates(n, honestly_certified & UP_TO(b - 1))
#else
	skip
#endif
}

/* Promise */

#define CAN_PROMISE(n, b) (IS_BEGUN(b) && b >= begin_ballot[n] && promised[n] <= UP_TO(b - 1))

inline record_promise(n, b) {
	promised[n] = promised[n] | IN_BALLOT(b);
	denied[n] = denied[n] | (UP_TO(b - 1) & ~UP_TO(TOP_BALLOT(accepted[n] & UP_TO(b - 1))))
}

/* Promises b, and each lower ballot that n skipped: those Promises only add choices for a caller. */
inline promise_up_to(n, b) {
	for (ballot : TOP_BALLOT(promised[n]) + 1 .. b) {
		record_promise(n, ballot)
	}
	begin_ballot[n] = MAX(begin_ballot[n], b)
}

inline send_promise(n, b) {
	if
	:: accepted[n] != 0 -> wait_for_round_trip(n, b)
	:: else
	fi;
	lock_ballot[n] = TOP_BALLOT(certificates[n] & UP_TO(b - 1));
	promise_up_to(n, b)
}

/* Accept */

/* Symmetry reduction: the first deal that is proposed is DEAL_A. */
#define IS_CANONICAL(s) (!REDUCE || VALUE_OF(s) != DEAL_B || proposed & WITH_VALUE(DEAL_A))
/* A caller who does not equivocate signs one Start in a ballot. */
#define IS_AVAILABLE(s) (HAS(valid, s) && IS_CANONICAL(s) && \
	(EQUIVOCATORS || (proposed & RIVAL_STARTS(s)) == 0))

#define CAN_ACCEPT(n, s) (IS_AVAILABLE(s) && \
	(accepted[n] & IN_BALLOT(BALLOT_OF(s))) == 0 && \
	promised[n] <= UP_TO(BALLOT_OF(s)) && \
	(PLANT == NO_OWN_PROMISE || HAS(promised[n], s)) && \
	(PLANT == NO_BEGIN_CHECK || begin_ballot[n] <= BALLOT_OF(s)) && \
	IS_ELIGIBLE(n, BALLOT_OF(s), VALUE_OF(s)))

/* An equivocating caller can sign two Starts with one ballot and value, and split the honest Accepts. */
#define CAN_ACCEPT_DUPLICATE(n, s) (!HAS_HONEST_CALLER(BALLOT_OF(s)) && HAS(proposed, s) && CAN_ACCEPT(n, s))

/* n knows no certificate, or one for the value of s in the highest certified ballot. */
#define HAS_TOP_VALUE(n, s) (TOP_BALLOT(certificates[n] & WITH_VALUE(VALUE_OF(s))) == TOP_BALLOT(certificates[n]))
#define CHANGES_VALUE(n, s) (accepted[n] != 0 && \
	TOP_BALLOT(accepted[n] & WITH_VALUE(VALUE_OF(s))) != TOP_BALLOT(accepted[n]))

inline record_accept(n, s, is_duplicate) {
	accepted[n] = accepted[n] | BIT(s);
	proposed = proposed | BIT(s);
	count = 0;
	for (peer : 0 .. HONEST - 1) {
		count = count + HAS(accepted[peer], s)
	}
	if
	:: TIMELY && n < HONEST && count >= MAJORITY && !(is_duplicate) -> honestly_certified = honestly_certified | BIT(s)
	:: else
	fi
}

inline send_accept(n, s, is_duplicate) {
	WITNESS(1, value_changed, CHANGES_VALUE(n, s));
	WITNESS(2, older_certificate_ignored, !HAS_TOP_VALUE(n, s));
	receive_starts(n, BIT(s));
	record_accept(n, s, is_duplicate)
}

/* Confirm */

/* A seat may confirm and share after its Leave, except in VOID_FORKS, whose counterexample must not depend on that. */
#define TAKES_PART(n) (PLANT != VOID_FORKS || accepted[n] != 0)

/*
 * After a timely deadline, each honest node has held the certificate, and any
 * rival that it knew at that moment has come back.
 */
#define IS_UNCONTESTED_AT(n, s) (n >= HONEST || HAS(uncontested[n % NODES], s))
#define IS_UNCONTESTED(s) (IS_UNCONTESTED_AT(0, s) && IS_UNCONTESTED_AT(1, s) && \
	IS_UNCONTESTED_AT(2, s) && IS_UNCONTESTED_AT(3, s) && IS_UNCONTESTED_AT(4, s))
#define CAN_CONFIRM(n, s) (TAKES_PART(n) && HAS(certificates[n], s) && !HAS(final_values, VALUE_OF(s)) && \
	KNOWS_NO_RIVAL(n, s) && (!TIMELY || PLANT == NO_CONFIRM_WAIT || IS_UNCONTESTED(s)))

/* Share, Leave and restart */

#define CAN_SHARE(n, deal) (n < HONEST && TAKES_PART(n) && shared[n] == 0 && HAS(final_values, deal))

/* A Leave that names an Accept decides nothing, so it is the same as silence. */
#define CAN_LEAVE(n) (!has_left[n] && accepted[n] == 0)

/* Erases what no Share or Leave depends on, except whether each seat has an Accept. */
inline enter_closing_phase() {
	is_closing = true;
	justified = 0; valid = 0; proposed = 0; certified = 0; honestly_certified = 0;
	for (peer : 0 .. NODES - 1) {
		accepted[peer] = accepted[peer] != 0;
		promised[peer] = 0; denied[peer] = 0; lock_ballot[peer] = 0;
		begin_ballot[peer] = 0; starts[peer] = 0; certificates[peer] = 0; uncontested[peer] = 0
	}
}

inline send_share(n, deal) {
	enter_closing_phase();
	shared[n] = BIT(deal)
}

inline send_leave(n) {
	enter_closing_phase();
	has_left[n] = true
}

inline restart_node(n) {
	WITNESS(3, certificate_lost, certificates[n] != 0);
#if PLANT == VOLATILE_PROMISE
	promised[n] = 0;
#endif
	starts[n] = accepted[n];
	certificates[n] = 0;
	uncontested[n] = 0;
	begin_ballot[n] = TOP_BALLOT(promised[n])
}

/* A faulty seat that does not equivocate signs in any order, unless the message would convict it. */

#define CAN_PROMISE_FAULTY(n, b) (IS_BEGUN(b) && (promised[n] & IN_BALLOT(b)) == 0)
#define CAN_ACCEPT_FAULTY(n, s) (IS_AVAILABLE(s) && !HAS(denied[n], s) && (accepted[n] & IN_BALLOT(BALLOT_OF(s))) == 0)

/* Validity and finality */

/* The fewest seats that a Begin can leave unexcluded. Their Accepts are unanimity, and they are the seats of its deal. */
#define BALLOT_SEATS (TIMELY -> HONEST : MAJORITY)

inline update_certificates() {
	for (item : 0 .. START_COUNT - 1) {
		if
		:: HAS(proposed, item) ->
			count = EQUIVOCATORS;
			for (peer : 0 .. NODES - 1) {
				count = count + HAS(accepted[peer], item)
			}
			certified = certified | ((count >= MAJORITY) << item);
			if
			:: PLANT == MAJORITY_IS_FINAL && VALUE_OF(item) != END -> scratch = count >= MAJORITY
			:: else -> scratch = count >= BALLOT_SEATS && (!TIMELY || HAS(honestly_certified, item))
			fi;
			final_values = final_values | (scratch << VALUE_OF(item))
		:: else
		fi
	}
}

/* Adds the Starts of b that a majority's Promises allow if their highest Accept is in ballot level (0: none). */
inline justify_starts(b) {
	count = EQUIVOCATORS;
	members = (EQUIVOCATORS -> valid : 0);
	for (peer : 0 .. NODES - 1) {
		named = accepted[peer] & UP_TO(b - 1);
		if
		:: promised[peer] & IN_BALLOT(b) && named <= UP_TO(level) -> count++; members = members | named
		:: else
		fi
	}
	if
	:: count >= MAJORITY ->
		justified = justified | ((level == 0 -> 7 : (members >> START(level, 0)) & 7) << START(b, 0))
	:: else
	fi
}

inline update_available_messages() {
	update_certificates();
	for (ballot : 2 .. BALLOTS) {
		for (level : 0 .. ballot - 1) {
			justify_starts(ballot)
		}
		/* count is now the number of Promises for the ballot. */
		members = justified;
		for (item : 0 .. VALUES - 1) {
			if
			:: count >= MAJORITY && certified & UP_TO(ballot - 1) & WITH_VALUE(item) ->
				members = members | BIT(START(ballot, item))
			:: else
			fi
		}
		valid = valid | (members & IN_BALLOT(ballot) & (HAS_HONEST_CALLER(ballot) -> proposed : members))
	}
}

/* Dead state */

/* Erases what no later step can read, so that states that differ only in it are merged. */
inline discard_dead_state() {
	members = 0; /* certificates that some honest node can still confirm */
	named = 0;   /* certificates that some honest node can no longer hold uncontested */
	for (peer : 0 .. HONEST - 1) {
		certificates[peer] = certificates[peer] & LIVE_CERTIFICATES(peer);
		lock_ballot[peer] = AWAITS_START(peer) * lock_ballot[peer];
		/* Only a Confirm reads these Starts, and only on a timely network is a certificate not final. */
		if
		:: !PROGRESS || peer != CALLER -> starts[peer] = starts[peer] & FROM(begin_ballot[peer]) * (TIMELY && !PROGRESS)
		:: else
		fi;
		members = members | FROM(begin_ballot[peer]);
		named = named | ~(FROM(begin_ballot[peer]) | uncontested[peer])
	}
	for (item : 0 .. VALUES - 1) {
		members = members & ~(HAS(final_values, item) * WITH_VALUE(item))
	}
	for (peer : 0 .. HONEST - 1) {
		uncontested[peer] = uncontested[peer] & members & ~named
	}
}
