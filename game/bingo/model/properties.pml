/* The safety properties. Each asserted variable names one in Spin's report. */

#if PLANT == DEAL_THRESHOLD
#define THRESHOLD (BALLOT_SEATS / 2 + 1)
#else
#define THRESHOLD MAJORITY
#endif

#define HAS_SEVERAL(set) (((set) & ((set) - 1)) != 0)
#define FINAL_DEALS      (final_values & ~BIT(END))

#define UNDECIDED 0
#define VOID      1
#define ENDED     2
#define FINISHED  3
#define FORKED    4

hidden byte opened_deals, is_void, status;
hidden byte agreement, void_excludes_final, secrecy, stays_finished, no_honest_conviction;

/* Computes the status of a node that holds every message that exists or that an equivocator can sign. */
inline compute_status() {
	count = EQUIVOCATORS;
	for (peer : 0 .. NODES - 1) {
		count = count + has_left[peer]
	}
	is_void = count >= MAJORITY;

	opened_deals = 0;
	for (item : DEAL_A .. DEAL_B) {
		count = FAULTY;
		for (peer : 0 .. HONEST - 1) {
			count = count + HAS(shared[peer], item)
		}
		/* A deal has a deck to open only once it is sealed, as every proposed deal is. */
		scratch = HAS(final_values, item) || (proposed & WITH_VALUE(item)) != 0;
		opened_deals = opened_deals | ((scratch && count >= THRESHOLD) << item)
	}

	status = (HAS_SEVERAL(opened_deals & final_values) || PLANT == VOID_FORKS && is_void && FINAL_DEALS -> FORKED :
		(opened_deals & final_values -> FINISHED :
		(FINAL_DEALS -> UNDECIDED :
		(HAS(final_values, END) -> ENDED :
		(is_void -> VOID : UNDECIDED)))))
}

inline check_safety() {
	compute_status();

	/* A deal opens only after it is final and an honest seat has shared. */
	members = 0;
	for (peer : 0 .. HONEST - 1) {
		members = members | shared[peer]
	}
	secrecy = (opened_deals & ~(members & final_values)) == 0;
	assert(secrecy);

	for (peer : 0 .. HONEST - 1) {
		no_honest_conviction = (accepted[peer] & denied[peer]) == 0;
		for (ballot : 1 .. BALLOTS) {
			no_honest_conviction = no_honest_conviction && !HAS_SEVERAL(accepted[peer] & IN_BALLOT(ballot))
		}
		assert(no_honest_conviction)
	}

	agreement = !HAS_SEVERAL(final_values) || EQUIVOCATORS && !TIMELY;
	assert(agreement);
	void_excludes_final = !(is_void && final_values) || EQUIVOCATORS;
	assert(void_excludes_final);

	/* Once a deal has opened, a node that holds only that deal's messages reads finished. */
	stays_finished = opened_deals == 0 || status == FINISHED || status == FORKED && EQUIVOCATORS && !TIMELY;
	assert(stays_finished);

	WITNESS(6, finished, status == FINISHED);
	WITNESS(7, ended, status == ENDED);
	WITNESS(8, void, status == VOID);
	WITNESS(9, forked, status == FORKED);
	WITNESS(10, finished_and_void, status == FINISHED && is_void);
	WITNESS(11, rival_certificates, certified & WITH_VALUE(DEAL_A) && certified & WITH_VALUE(DEAL_B))
}
