package catalogue

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var meshAddress = []Scenario{
	{
		Name: "mesh/same-member", Rules: []Rule{"mesh.same-member"}, Seat: rig.SeatSpec{Unset: rig.NoAddress}, Slow: true,
		Run: func(g Gomega, w *World) {
			address := w.Seat.LearnAddress()
			dm, _ := carriedDM(g, w, "cut off by a stop")
			w.Seat.Stop()
			w.Seat.Join()
			g.Expect(w.Seat.LearnAddress()).To(Equal(address), "The id and the lifecycle uid of the same launch in the same folder")
			servesOnly(g, w, dm)
		},
	},
	{
		Name: "mesh/fresh-member", Rules: []Rule{"mesh.same-member"}, Seat: rig.SeatSpec{Unset: rig.NoAddress},
		Run: func(g Gomega, w *World) {
			relaunch := func(args ...string) string {
				w.Seat.Stop()
				w.Seat.Args = args
				w.Seat.Join()
				return w.Seat.LearnAddress()
			}
			first, fresh := w.Seat.LearnAddress(), relaunch("--fresh")
			g.Expect(fresh).NotTo(Equal(first), "The address of a launch that asks for a fresh one")
			g.Expect(relaunch()).To(Equal(fresh), "The address of the launch after that")
			handledDM(g, w, "are you there?")
		},
	},
	resumes("mesh/down-for-long", VirtualTime, (*rig.Seat).Crash, func(w *World) { w.Pass(13 * time.Minute) }),
	resumes("mesh/mailbox-gone", 0, func(s *rig.Seat) { s.Stop() }, func(w *World) { w.Seat.DropMailbox() }),
	{
		Name: "mesh/mailbox-gone-with-a-failing-dm", Rules: []Rule{"mesh.resume"}, Uses: []Rule{"batch.isolate"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			bad, good := w.Peer.DM(poison), w.Peer.DM("a good one")
			modelWorks(w, failsOnPoison(g, (*rig.Turn).Fail), good)
			turns := len(good.Turns())
			w.Seat.Stop()
			w.Seat.DropMailbox()
			w.Seat.Join()
			modelWorks(w, (*rig.Turn).Finish, bad, w.Peer.DM("a later one"))
			g.Expect(good.Turns()).To(HaveLen(turns), "%s was handled, and must not run again", good)
		},
	},
	{
		Name: "mesh/address-taken", Rules: []Rule{"mesh.sole"},
		Run: func(g Gomega, w *World) {
			other := w.Seat.Namesake()
			other.Start()
			during := w.Peer.DM("sent while the second seat starts")
			g.Expect(awaitRefusal(g, w, other)).To(ContainSubstring(w.Seat.Actor), "The refusal must name the address")
			g.Expect(other.Entries(history.Delivered)).To(BeEmpty(), "The second seat must take no DM")
			serves(g, w, during)
		},
	},
	{
		Name: "mesh/address-freed", Rules: []Rule{"mesh.sole"},
		Run: func(_ Gomega, w *World) {
			w.Seat.Crash()
			w.Seat.Namesake().Join()
		},
	},
}

func resumes(name string, needs Need, end func(*rig.Seat), meanwhile func(*World)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"mesh.resume"}, Needs: needs,
		Run: func(g Gomega, w *World) {
			handled := handledDM(g, w, "handled")
			w.Pass(w.Moment)
			end(w.Seat)
			early := w.Peer.DM("sent as the seat went")
			meanwhile(w)
			late := w.Peer.DM("sent just before it is back")
			w.Seat.Join()
			servesAll(g, w, early, late)
			g.Expect(handled.Turns()).To(HaveLen(1), "%s must not run again", handled)
		},
	}
}
