/* Parameters, the encoding of messages, and the state. An undefined switch is 0. */

#ifndef SEATS
#define SEATS 3
#endif
#ifndef BALLOTS /* 1 to 5 */
#define BALLOTS 3
#endif
#ifndef FAULTY /* the number of Byzantine seats, at most SEATS - MAJORITY */
#define FAULTY 0
#endif
#ifndef EQUIVOCATE /* 1: they sign anything. 0: anything that does not convict them. */
#define EQUIVOCATE 0
#endif
#ifndef TIMELY /* 1: a deadline covers a round trip, and no honest seat is excluded or restarts */
#define TIMELY 0
#endif
#ifndef EAGER /* 1: a certificate may reach a node at any time. 0: only when it enables a step. */
#define EAGER 0
#endif
#ifndef PROGRESS /* 1: the second term's caller is honest, and progress is checked instead of safety */
#define PROGRESS 0
#endif
#ifndef SECOND_TERM /* the first ballot of the second term, if PROGRESS */
#define SECOND_TERM 2
#endif

/* PLANT replaces one rule, so that the search must find a counterexample. */
#define MAJORITY_IS_FINAL        1 /* protocol 1: a certificate makes a deal final */
#define VOID_FORKS               2 /* protocol 1: void together with a final deal reads forked */
#define DEAL_THRESHOLD           3 /* protocol 1: the threshold is a majority of the deal's seats */
#define UNILATERAL_END           4 /* protocol 1: End takes one signature */
#define NO_PROMISE_WAIT          5 /* a seat that has an Accept promises without waiting a deadline */
#define NO_LOCK                  6 /* a seat's lock does not bind it */
#define NO_START_RIVAL           7 /* another value's Start in the same ballot is not a rival */
#define NO_CONFIRM_WAIT          8 /* a seat confirms without waiting a deadline */
#define NO_CALLER_WAIT           9 /* a caller always proposes with a majority's Promises */
#define NO_BALLOT_BINDING       10 /* a certificate does not bind a seat in the same ballot */
#define NO_OWN_PROMISE          11 /* a seat accepts in a ballot that it has not promised */
#define NO_BEGIN_CHECK          12 /* a seat accepts below the highest Begin that it knows */
#define NO_BEGIN_RIVAL          13 /* a higher Begin is not a rival */
#define VOLATILE_PROMISE        14 /* a restarted seat forgets its Promises */
#define EVERY_CERTIFICATE_BINDS 15 /* the highest known certificate binds a seat, instead of its lock */
#ifndef PLANT
#define PLANT 0
#endif

/* 1: sort the nodes and discard dead state. The rules from NO_BALLOT_BINDING on would read that state. */
#ifndef REDUCE
#define REDUCE (PLANT < NO_BALLOT_BINDING)
#endif

#define MAJORITY     (SEATS / 2 + 1)
#define HONEST       (SEATS - FAULTY)
#define EQUIVOCATORS (EQUIVOCATE * FAULTY)
/* Honest nodes come first. An equivocator needs no node: its messages exist on demand. */
#define NODES        (SEATS - EQUIVOCATORS)

#if SEATS > 5 || BALLOTS < 1 || BALLOTS > 5 || HONEST < MAJORITY
#error "expected SEATS <= 5, 1 <= BALLOTS <= 5 and FAULTY <= SEATS - MAJORITY"
#endif
#if PROGRESS && !(TIMELY && EAGER && SECOND_TERM >= 2 && SECOND_TERM <= BALLOTS)
#error "PROGRESS requires TIMELY, EAGER and 2 <= SECOND_TERM <= BALLOTS"
#endif

#define DEAL_A 0
#define DEAL_B 1
#define END    2
#define VALUES 3

/* A Start is an index, ordered by ballot and then value. A set of Starts is a bit set. */
#define START_COUNT   (BALLOTS * VALUES)
#define BIT(i)        (1 << (i))
#define HAS(set, i)   (((set) >> (i)) & 1)
#define START(b, v)   (((b) - 1) * VALUES + (v))
#define BALLOT_OF(s)  ((s) / VALUES + 1)
#define VALUE_OF(s)   ((s) % VALUES)
#define UP_TO(b)      (BIT((b) * VALUES) - 1)
#define FROM(b)       (~(UP_TO(b) >> VALUES))
#define IN_BALLOT(b)  (7 << START(b, 0))
#define WITH_VALUE(v) (4681 << (v)) /* octal 11111 */
/* The highest ballot in a set of Starts, or 0 if it is empty. */
#define TOP_BALLOT(set) (((set) > 0) + ((set) > 7) + ((set) > 63) + ((set) > 511) + ((set) > 4095))
#define MAX(x, y)     ((x) > (y) -> (x) : (y))

/*
 * What each node has signed. It survives a restart. Every node starts with its
 * Promise for ballot 1, which can reference nothing and forbids nothing.
 */
short promised[NODES] = IN_BALLOT(1); /* IN_BALLOT(b) for each Promise, which names the last Accept below b */
short denied[NODES];      /* Starts that one of its Promises claims not to have accepted */
short accepted[NODES];
byte shared[NODES];       /* a set of deals */
bool has_left[NODES];
byte lock_ballot[NODES];  /* the ballot of the certificate that its last Promise references, or 0 */

/* The message set of each node. */
byte begin_ballot[NODES] = 1; /* the highest Begin */
short starts[NODES];
short certificates[NODES];
short uncontested[NODES]; /* history: certificates that it has held while it knew no rival */

/*
 * The valid Starts of ballot 1. A ballot has one fresh deal, a Begin excludes an honest seat only
 * after an earlier ballot's Lates, and a seat with an Accept joins no fresh deal. Verification
 * ignores these limits. Planted rules omit the Starts that give shorter but infeasible trails.
 */
#if PLANT == MAJORITY_IS_FINAL || PLANT == DEAL_THRESHOLD
#define FIRST_STARTS BIT(END)
#elif PLANT
#define FIRST_STARTS (BIT(END) | BIT(DEAL_A))
#else
#define FIRST_STARTS IN_BALLOT(1)
#endif

/* What any node may receive. */
short justified = IN_BALLOT(1); /* Starts that a majority's Promises justify without a certificate */
short valid = FIRST_STARTS;     /* Starts that a caller can sign, or that the honest caller has signed */
short proposed;                 /* Starts that are known to be signed */
short certified;
short honestly_certified;       /* a majority of honest seats accepted the same Start message */
byte final_values;

bool is_closing; /* a Share or Leave has been sent; only those follow */

/* Scratch variables, live within one d_step. */
hidden int peer, pair, ballot, level, item, count, members, named, scratch;

#define SWAP(array) scratch = array[pair]; array[pair] = array[pair + 1]; array[pair + 1] = scratch
#define COMPARE(array, otherwise) (array[pair] != array[pair + 1] -> array[pair] < array[pair + 1] : otherwise)

/* Symmetry reduction: sorts the honest nodes, and separately the faulty ones. The caller of PROGRESS stays first. */
inline sort_nodes() {
	for (peer : 2 .. NODES) {
		for (pair : PROGRESS .. NODES - 2) {
			if
			:: pair + 1 != HONEST &&
			   COMPARE(accepted, COMPARE(promised, COMPARE(begin_ballot, COMPARE(certificates,
			   COMPARE(starts, COMPARE(uncontested, COMPARE(lock_ballot, COMPARE(shared,
			   COMPARE(has_left, false))))))))) ->
				SWAP(promised); SWAP(denied); SWAP(accepted); SWAP(shared); SWAP(has_left);
				SWAP(lock_ballot); SWAP(begin_ballot); SWAP(starts); SWAP(certificates); SWAP(uncontested)
			:: else
			fi
		}
	}
}

/* Prints "reached: name" the first time that condition holds. Each name has its own id. */
hidden int witnessed;
#define WITNESS(id, name, condition) \
	if \
	:: !HAS(witnessed, id) && (condition) -> witnessed = witnessed | BIT(id); c_code { puts("reached: " #name); } \
	:: else \
	fi
