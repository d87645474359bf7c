# shellcheck shell=bash
# Steps and background jobs for .ci/run. A job's output is printed when it has ended, and its
# failure ends the run before the next step.

# GOGC for jobs and compilers, which then take about a fifth less CPU time.
job_gc_percent=400

log_directory=$(mktemp -d)
declare -A job_names_by_pid=()

# print_step TITLE prints a heading with the elapsed time.
print_step() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }

# start_step TITLE reports the jobs that have ended, and prints a heading.
start_step() {
	local pid
	for pid in "${!job_names_by_pid[@]}"; do
		kill -0 "$pid" 2>/dev/null || wait_for_job "$pid"
	done
	print_step "$1"
}

# start_job COMMAND... runs COMMAND in the background, in a process group of its own.
start_job() {
	set -m
	(
		export GOGC=$job_gc_percent
		exec </dev/null &>"$log_directory/$BASHPID"
		"$@"
		print_step "End of the job"
	) &
	set +m
	job_names_by_pid[$!]=${*: -1}
}

# run_when_idle COMMAND... gives a job only the CPU time that no other process wants.
run_when_idle() {
	chrt --idle --pid 0 "$BASHPID"
	"$@"
}

# wait_for_job PID prints the output of a job once it has ended, and exits if it failed.
wait_for_job() {
	local name=${job_names_by_pid[$1]} status=0
	wait "$1" || status=$?
	unset "job_names_by_pid[$1]"
	print_step "Output of the job $name"
	cat "$log_directory/$1"
	if ((status != 0)); then
		echo "FAIL: the job $name exited with status $status, expected 0" >&2
		exit "$status"
	fi
}

wait_for_jobs() {
	local pid
	for pid in "${!job_names_by_pid[@]}"; do wait_for_job "$pid"; done
}

# stop_jobs terminates the jobs that a failure has left, and prints their output so far.
stop_jobs() {
	local pid
	for pid in "${!job_names_by_pid[@]}"; do
		kill -- "-$pid" 2>/dev/null || true
		print_step "Output of the stopped job ${job_names_by_pid[$pid]}"
		cat "$log_directory/$pid" || true
	done
	rm -rf "$log_directory"
}
trap stop_jobs EXIT
