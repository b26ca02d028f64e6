package catalogue

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// recordNamed is the name of a pid record whose token repeats one hex digit.
func recordNamed(digit string) string { return "serve." + strings.Repeat(digit, 32) + ".pid" }

func writeRecord(w *World, name string, pid int) string {
	return w.Seat.WriteFile(strings.TrimPrefix(recordPath(w, name), w.Seat.Dir), strconv.Itoa(pid)+"\n")
}

// lookalikeServer is a process with the command line of OpenCode's server.
func lookalikeServer(w *World) *sandbox.Process {
	return w.Bystander("sleep 3600; :", "opencode", "serve", "--hostname", "127.0.0.1", "--port", "1")
}

func deadPID(w *World) int {
	gone := w.Bystander("")
	gone.Kill()
	return gone.PID
}

// zombiePID is a process that has exited and has not been collected. It takes a
// signal like a live one but has no command line, as a server that exits between two looks.
func zombiePID(w *World) int {
	parent := w.Bystander("sleep 3600 & exec sleep 3601")
	w.Eventually(parent.Members).Should(HaveExactElements(HaveField("Args", ContainElement("3601")), HaveField("Args", ContainElement("3600"))),
		"The rig's own process must start a child")
	child := parent.Members()[1:]
	child.Signal(syscall.SIGKILL)
	w.Eventually(parent.Members).Should(HaveLen(1), "The rig's own child must die")
	return child[0].PID
}

func liveRecordBlocks(name, record string) Scenario {
	return launchScenario(name, "launch.record-blocks", func(g Gomega, w *World) {
		writeRecord(w, recordNamed("0"), deadPID(w))
		live := writeRecord(w, record, lookalikeServer(w).PID)
		writeRecord(w, recordNamed("f"), deadPID(w))
		opencode := w.Seat.Wrap(nil)

		refusedLaunch(g, w, w.Seat)
		g.Expect(opencode.Calls(rig.ForServer)).To(BeEmpty(), "No server may start while another launcher's record is live")
		g.Expect(live).To(BeAnExistingFile(), "A live launcher's record must stay")
	})
}

// duringCheck holds the launcher in the middle of its check, at a record that is
// a FIFO, while change runs. The FIFO then gives the pid that change returns.
func duringCheck(w *World, change func() int) {
	record := w.NewPipe(recordPath(w, recordNamed("7")))
	w.Seat.Start()
	w.Await("the launcher to read the records", func() bool { return record.Reached() || w.Seat.Joined() || !w.Seat.Running() })
	if !record.Reached() && w.Seat.Joined() {
		rig.CannotStage("the launcher reads no record that is a FIFO, so it cannot be held in its check")
	}
	record.Answer(strconv.Itoa(change()))
}

var launchRecords = []Scenario{
	launchScenario("second-launch", "launch.record-blocks", func(g Gomega, w *World) {
		w.Seat.Join()
		records := recordedPIDs(w)
		refusedLaunch(g, w, w.Seat.Twin())
		g.Expect(recordedPIDs(w)).To(And(HaveLen(1), Equal(records)), "A refused launch must leave the launcher records as they were")
		handledDM(g, w, "are you there?")
	}),
	liveRecordBlocks("record-among-stale-ones", recordNamed("7")),
	liveRecordBlocks("record-legacy", "serve.pid"),
	launchScenario("record-stale", "launch.record-blocks", func(g Gomega, w *World) {
		stranger := w.Bystander("sleep 3600; :")
		stale := []string{
			writeRecord(w, "serve.pid", deadPID(w)),
			writeRecord(w, recordNamed("0"), deadPID(w)),
			writeRecord(w, recordNamed("1"), stranger.PID),
		}
		w.Seat.Join()
		g.Expect(stale).NotTo(ContainElement(BeAnExistingFile()), "Stale launcher records must be removed")
		g.Expect(stranger.Exited()).NotTo(BeClosed(), "A process that got an old server's pid is left alone.")
	}),

	launchScenario("record-vanishes", "launch.record-races", func(g Gomega, w *World) {
		gone := deadPID(w)
		vanishing := []string{writeRecord(w, recordNamed("0"), gone), writeRecord(w, recordNamed("e"), gone), recordPath(w, recordNamed("f"))}
		g.Expect(os.Mkdir(recordPath(w, recordNamed("f")), 0o700)).To(Succeed())
		duringCheck(w, func() int {
			for _, path := range append(vanishing, recordPath(w, recordNamed("7"))) {
				g.Expect(os.RemoveAll(path)).To(Succeed())
			}
			return gone
		})
		w.Seat.AwaitJoin()
	}),
	launchScenario("record-server-exits", "launch.record-races", func(_ Gomega, w *World) {
		server := lookalikeServer(w)
		duringCheck(w, func() int {
			server.Kill()
			return server.PID
		})
		w.Seat.AwaitJoin()
	}),
	launchScenario("record-server-is-exiting", "launch.record-races", func(g Gomega, w *World) {
		record := writeRecord(w, recordNamed("0"), zombiePID(w))
		w.Seat.Join()
		g.Expect(record).NotTo(BeAnExistingFile(), "A record that names no live launcher must be removed")
	}),
	launchScenario("record-empty-directory", "launch.record-races", func(g Gomega, w *World) {
		directories := []string{recordPath(w, "serve.pid"), recordPath(w, recordNamed("0"))}
		for _, path := range directories {
			g.Expect(os.MkdirAll(path, 0o700)).To(Succeed())
		}
		w.Seat.Join()
		g.Expect(directories).NotTo(ContainElement(BeADirectory()), "A folder in the place of a launcher record must be removed")
	}),
	launchScenario("record-full-directory", "launch.record-races", func(g Gomega, w *World) {
		kept := writeRecord(w, filepath.Join(recordNamed("0"), "kept"), 0)
		refusedLaunch(g, w, w.Seat)
		g.Expect(kept).To(BeAnExistingFile(), "A refused launch must leave alone what is in the record's place")
	}),

	launchScenario("record-first", "launch.record-first", func(g Gomega, w *World) {
		opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForServer: "hold"})
		w.Seat.Start()
		server := opencode.Await(rig.ForServer).AwaitHold()
		g.Expect(server.Recorded).To(ConsistOf(strconv.Itoa(server.PID)), "The server is on record from its first instruction.")

		w.Seat.KillConnector()
		next := w.Seat.Twin()
		if joinsOrEnds(w, next) {
			g.Expect(processOf(w.Seat, server)).To(BeEmpty(), "The next launch may run only if the connector took its server with it.")
		} else {
			awaitRefusal(g, w, next)
		}
	}),

	launchScenario("record-removed-at-exit", "launch.record-own", func(g Gomega, w *World) {
		w.Seat.Join()
		other := lookalikeServer(w).PID
		writeRecord(w, "serve.pid", other)
		writeRecord(w, recordNamed("0"), other)
		w.Seat.Stop()
		g.Expect(recordedPIDs(w)).To(ConsistOf(strconv.Itoa(other), strconv.Itoa(other)), "A stop must remove only the seat's own launcher records")
	}),
	launchScenario("record-late-exit", "launch.record-own", func(g Gomega, w *World) {
		opencode := w.Seat.Wrap(nil)
		w.Seat.Join()
		w.Seat.Freeze(true)
		server := opencode.Await(rig.ForServer)
		processOf(w.Seat, server).Signal(syscall.SIGKILL)
		w.Await("the server to die", func() bool { return len(processOf(w.Seat, server)) == 0 })

		next := w.Seat.Twin()
		nextOpenCode := next.Wrap(nil)
		next.Join()
		w.Seat.Freeze(false)
		w.Seat.ExitCode()
		g.Expect(recordedPIDs(w)).To(ConsistOf(strconv.Itoa(nextOpenCode.Await(rig.ForServer).PID)), "An old launcher's exit must leave its successor's record")
	}),

	launchScenario("exclusive", "launch.exclusive", func(g Gomega, w *World) {
		// Every launcher that checks the records at this point finds no server.
		duringCheck(w, func() int {
			g.Expect(os.RemoveAll(recordPath(w, recordNamed("7")))).To(Succeed())
			w.Seat.Twin().Start()
			// The second launcher either overtakes the first, or waits for it and shows nothing.
			w.Watch(2*w.Moment, func() bool { return len(recordedPIDs(w)) > 0 })
			return deadPID(w)
		})
		expectOneRuns(g, w)
	}),
	launchScenario("exclusive-crowd", "launch.exclusive", func(g Gomega, w *World) {
		for range 3 {
			w.Seat.Twin()
		}
		for _, seat := range w.Seats() {
			seat.Start()
		}
		expectOneRuns(g, w)
	}),
}

func expectOneRuns(g Gomega, w *World) {
	w.Await("each launcher to join or to exit", func() bool {
		return !slices.ContainsFunc(w.Seats(), func(s *rig.Seat) bool { return s.Running() && !s.Joined() })
	})
	refused := slices.DeleteFunc(slices.Clone(w.Seats()), (*rig.Seat).Joined)
	g.Expect(len(w.Seats())-len(refused)).To(Equal(1), "One launcher joins.")
	for _, seat := range refused {
		awaitRefusal(g, w, seat)
	}
	g.Expect(recordedPIDs(w)).To(HaveLen(1), "Just one launcher must be on record")
}
