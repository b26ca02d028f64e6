package catalogue

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var channels = []Scenario{
	{Name: "channel/backfill", Rules: []Rule{"channel.replay"}, Seat: onTeam, Manual: true, Run: backfillsAtBoot},
	underCreds(rig.Grant{Read: []string{"team"}}, Scenario{
		Name: "channel/backfill-under-creds", Rules: []Rule{"channel.replay", "mesh.auth"}, Seat: onTeam, Manual: true, Run: backfillsAtBoot,
	}),
	{
		Name: "channel/replay-off", Rules: []Rule{"channel.replay"}, Manual: true,
		Seat: rig.SeatSpec{Channels: []string{"on", "off", "unregistered"}},
		Run: func(g Gomega, w *World) {
			w.Register("=defaults", `{"replay":false}`)
			w.Register("on", `{"replay":true}`)
			w.Register("off", `{"replay":false}`)
			w.Peer.Post("off", "not kept")
			w.Peer.Post("unregistered", "not kept by default")
			kept := w.Peer.Post("on", "kept")
			w.Seat.Join()
			inboxShows(g, readingTurn(g, w), kept)
		},
	},
	{
		Name: "channel/replay-window", Rules: []Rule{"channel.replay"}, Needs: VirtualTime, Seat: onTeam, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Register("team", `{"replayWindow":"1h"}`)
			w.Peer.Post("team", "too old")
			w.Pass(40 * time.Minute)
			recent := w.Peer.Post("team", "recent enough")
			w.Pass(40 * time.Minute)
			w.Seat.Join()
			inboxShows(g, readingTurn(g, w), recent)
		},
	},
	{
		Name: "channel/backfill-floor", Rules: []Rule{"channel.replay"}, Seat: onTeam, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Peer.Post("team", "the first in the stream")
			above := w.Peer.Post("team", "the second")
			w.Seat.Env["COTAL_BACKFILL_FLOOR"] = "1"
			w.Seat.Join()
			inboxShows(g, readingTurn(g, w), above)
		},
	},
	{
		Name: "channel/join-backfills", Rules: []Rule{"channel.replay", "tools.mesh"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			earlier := w.Peer.Mention("ops.db", "before the join")
			turn := humanTurn(g, w)
			turn.Call("cotal_join", arguments{"channel": "ops.db"})
			inboxShows(g, turn, earlier)

			turn.Call("cotal_join", arguments{"channel": "ops.db"})
			g.Expect(pulled(turn)).To(BeEmpty(), "A second join must not backfill again")
			turn.Finish()
			w.Pass(w.Moment)
			g.Expect(w.Host.Turns()).To(BeEmpty(), "History must wake nothing")
		},
	},
	{
		// A seat may read what it missed, or leave it.
		Name: "channel/no-backfill-on-reconnect", Rules: []Rule{"channel.replay", "mesh.reconnect"}, Seat: onTeam, Manual: true,
		Run: func(g Gomega, w *World) {
			earlier := w.Peer.Post("team", "before the seat")
			w.Seat.Join()
			turn := readingTurn(g, w)
			inboxShows(g, turn, earlier)
			turn.Finish()

			w.Link.Cut()
			mendAndRebind(w, "#team")
			g.Expect(pulled(readingTurn(g, w))).To(BeEmpty(), "cotal_inbox must not show the history again after a reconnect")
		},
	},
	{Name: "channel/missed-mention", Rules: []Rule{"channel.catch-up"}, Seat: onTeam, Run: catchesUp},
	underCreds(rig.Grant{Read: []string{"team"}}, Scenario{
		Name: "channel/missed-under-creds", Rules: []Rule{"channel.catch-up", "mesh.auth"}, Seat: onTeam, Run: catchesUp,
	}),
	{
		Name: "channel/mention-before-a-flood", Rules: []Rule{"attention.mention-first"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			mention := w.Peer.Mention("team", "have a look")
			flood := several(history.InboxCap+20, func() *rig.Message { return w.Peer.Post("team", prose(1000)) })
			reaches(w, flood[len(flood)-1])
			w.Pass(w.Moment)
			busy.Finish()
			turnWith(g, w, mention).Finish()
			w.Host.FinishTurns()
			w.Eventually(flood[len(flood)-1]).Should(BeCarried())
			if len(flood[0].Turns()) == 0 {
				w.Eventually(w.Seat.Log).Should(MatchRegexp(`(?i)dropp|evict`), "The log must say that posts were dropped")
			}
		},
	},
}

func backfillsAtBoot(g Gomega, w *World) {
	w.Register("team", `{"description":"the whole team"}`)
	post, mention := w.Peer.Post("team", "before the seat"), w.Peer.Mention("team", "also before it")
	w.Peer.Post("elsewhere", "on a channel that it does not read")
	w.Seat.Join()
	w.Pass(w.Moment)
	g.Expect(w.Host.Turns()).To(BeEmpty(), "History must wake nothing, not even with a mention")

	question, turn := carriedDM(g, w, "what did you miss?")
	g.Expect(turn).To(CarryOnly(question))
	inboxShows(g, turn, post, mention)
	g.Expect(pulled(turn)).To(BeEmpty(), "What was pulled must be cleared")
}

// readingTurn is a DM's turn. A seat that takes DMs is past its backfill, which one that has only just appeared need not be.
func readingTurn(g Gomega, w *World) *rig.Turn {
	_, turn := carriedDM(g, w, "what did you miss?")
	return turn
}

// catchesUp has a post that the seat has had, and one that it has missed. Neither has an id to tell it by.
func catchesUp(g Gomega, w *World) {
	mention := func(text string) *rig.Message {
		return w.Peer.Send(rig.Letter{Kind: history.Mention, To: "team", Text: text, EmptyID: true})
	}
	turnWith(g, w, mention("before the cut")).Finish()
	w.Host.AwaitIdle()
	w.Link.Cut()
	missed := mention("during the cut")
	w.Pass(w.Moment)
	w.Link.Mend()
	g.Expect(w.Host.NextTurn()).To(CarryOnly(missed))
}
