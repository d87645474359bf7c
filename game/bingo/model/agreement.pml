/*
 * The agreement of one bingo round. docs/model.md states the properties and
 * justifies each abstraction; scripts/model sets the parameters and runs Spin.
 */

#include "state.pml"
#include "rules.pml"
#include "progress.pml"
#include "properties.pml"

/* Expands to one option of a selection for each ballot or Start that satisfies guard. */
#define BALLOT_OPTION(guard, kind, b) :: b <= BALLOTS && guard(self, b) -> action = kind; operand = b
#define START_OPTION(guard, kind, s)  :: s < START_COUNT && guard(self, s) -> action = kind; operand = s
#define FOR_BALLOTS(g, k) \
	BALLOT_OPTION(g, k, 1) BALLOT_OPTION(g, k, 2) BALLOT_OPTION(g, k, 3) \
	BALLOT_OPTION(g, k, 4) BALLOT_OPTION(g, k, 5)
#define FOR_VALUES(g, k, s) START_OPTION(g, k, s) START_OPTION(g, k, (s + 1)) START_OPTION(g, k, (s + 2))
#if BALLOTS <= 3
#define FOR_STARTS(g, k) FOR_VALUES(g, k, 0) FOR_VALUES(g, k, 3) FOR_VALUES(g, k, 6)
#else
#define FOR_STARTS(g, k) \
	FOR_VALUES(g, k, 0) FOR_VALUES(g, k, 3) FOR_VALUES(g, k, 6) FOR_VALUES(g, k, 9) FOR_VALUES(g, k, 12)
#endif

mtype = {
	PROMISE, ACCEPT, ACCEPT_DUPLICATE, RECEIVE, CONFIRM, RESTART, LEAVE, SHARE,
	FAULTY_PROMISE, FAULTY_ACCEPT, FAULTY_END, BEGIN, PROPOSE, RELAY
};

#define self _pid

/* One iteration is one transition. No local state outlasts it, so sort_nodes may permute the nodes. */
active [NODES] proctype node() {
	mtype action;
	byte operand;

end:
	do
	:: atomic {
		if
		:: !is_closing && self < HONEST ->
			if
			FOR_BALLOTS(CAN_PROMISE, PROMISE)
			FOR_STARTS(CAN_ACCEPT, ACCEPT)
			FOR_STARTS(CAN_RECEIVE, RECEIVE)
#if TIMELY && EQUIVOCATORS
			FOR_STARTS(CAN_ACCEPT_DUPLICATE, ACCEPT_DUPLICATE)
#endif
#if PROGRESS
			FOR_STARTS(CAN_PROPOSE, PROPOSE)
			:: CAN_BEGIN(self) -> action = BEGIN
			:: self == CALLER && !is_relayed -> action = RELAY
#else
			FOR_STARTS(CAN_CONFIRM, CONFIRM)
#endif
			:: !TIMELY -> action = RESTART
			:: else
			fi
#if NODES > HONEST
		:: !is_closing && self >= HONEST ->
			if
			FOR_BALLOTS(CAN_PROMISE_FAULTY, FAULTY_PROMISE)
			FOR_STARTS(CAN_ACCEPT_FAULTY, FAULTY_ACCEPT)
			:: PLANT == UNILATERAL_END && FINAL_DEALS != 0 -> action = FAULTY_END
			:: else
			fi
#endif
#if !PROGRESS
		:: CAN_LEAVE(self) -> action = LEAVE
		:: CAN_SHARE(self, DEAL_A) -> action = SHARE; operand = DEAL_A
		:: CAN_SHARE(self, DEAL_B) -> action = SHARE; operand = DEAL_B
#endif
		fi;

		d_step {
			printf("node %d: ", self); printm(action); printf(" %d\n", operand);
			if
			:: action == PROMISE -> send_promise(self, operand)
			:: action == ACCEPT || action == ACCEPT_DUPLICATE ->
				send_accept(self, operand, action == ACCEPT_DUPLICATE)
			:: action == RECEIVE -> receive_certificates(self, BIT(operand))
			:: action == CONFIRM -> final_values = final_values | BIT(VALUE_OF(operand)); WITNESS(0, confirmed, true)
			:: action == RESTART -> restart_node(self)
			:: action == LEAVE -> send_leave(self)
			:: action == SHARE -> send_share(self, operand)
			:: action == FAULTY_PROMISE -> record_promise(self, operand)
			:: action == FAULTY_ACCEPT -> record_accept(self, operand, false)
			:: action == FAULTY_END -> final_values = final_values | BIT(END)
#if PROGRESS
			:: action == BEGIN -> send_begin()
			:: action == PROPOSE -> send_start(operand)
			:: action == RELAY -> relay_messages()
#endif
			:: else
			fi;
			if
			:: !is_closing && action != RECEIVE && action != RESTART && action != RELAY -> update_available_messages()
			:: else
			fi;
			action = 0;
			operand = 0;
#if REDUCE
			discard_dead_state();
			sort_nodes();
#endif
#if PROGRESS
			check_progress();
#else
			check_safety();
#endif
			skip
		}
	}
	od
}
