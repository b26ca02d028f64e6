package catalogue

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// unknownMember stands for what a later manager may add to launch material.
const unknownMember = `"addedLater": 1`

// useLink leaves it to a link to name the broker and the space.
func useLink(w *World, channels string) {
	w.Seat.Unset = append(w.Seat.Unset, "COTAL_SERVERS", "COTAL_SPACE")
	w.Seat.Env["COTAL_LINK"] = fmt.Sprintf("cotal://%s/%s?channel=%s", w.Link.Address(), rig.Space, channels)
}

// expectReads checks that a mention on one channel reaches the model, and an earlier one on another does not.
func expectReads(g Gomega, w *World, read, unread string) {
	w.Peer.Mention(unread, "not for this seat")
	mention := w.Peer.Mention(read, "for this seat")
	turn := w.Host.NextTurn()
	g.Expect(turn).To(CarryOnly(mention))
	turn.Finish()
}

func settingsScenario(name string, run func(Gomega, *World)) Scenario {
	return Scenario{Name: "launch/settings-" + name, Rules: []Rule{"launch.settings"}, Manual: true, Run: run}
}

// wrongSetting expects a refusal that names the setting.
func wrongSetting(name, named string, set func(*World)) Scenario {
	return settingsScenario(name, func(g Gomega, w *World) {
		set(w)
		g.Expect(refusedLaunch(g, w, w.Seat)).To(MatchRegexp("(?i)"+named), "The refusal says which setting is wrong.")
	})
}

var launchSettings = []Scenario{
	settingsScenario("from-link", func(g Gomega, w *World) {
		useLink(w, "ops,news")
		w.Seat.Join()
		expectReads(g, w, "news", "other")
	}),
	settingsScenario("from-agent-file", func(g Gomega, w *World) {
		w.Seat.Unset = []string{"COTAL_NAME", "COTAL_ROLE"}
		w.Seat.Env["COTAL_AGENT_FILE"] = w.Seat.WriteFile("agent.md",
			"\ufeff---\r\nname: ada\r\nrole: tester\r\nsubscribe: [news]\r\nteam: blue\r\nconnector: forged\r\n---\r\nBe brief.\r\n")
		useLink(w, "ops")
		w.Seat.Join()

		card := w.Peer.Sees(w.Seat).Card
		g.Expect(card).To(And(HaveField("Name", "ada"), HaveField("Role", "tester")), "The seat's card must have the name and the role from the agent file")
		g.Expect(card.Meta).To(And(HaveKeyWithValue("team", "blue"), Not(HaveKeyWithValue("connector", "forged"))),
			"The seat's card must have the agent file's meta, but not its word for the connector")
		expectReads(g, w, "news", "ops")
	}),
	settingsScenario("variable-beats-file", func(g Gomega, w *World) {
		useAgentFile(w, "role: tester\nsubscribe: [ops]\n")
		w.Seat.Channels = []string{"news"}
		w.Seat.Join()
		g.Expect(w.Peer.Sees(w.Seat).Card.Role).To(Equal(w.Seat.Role), "The role in the environment must win over the agent file's")
		expectReads(g, w, "news", "ops")
	}),
	settingsScenario("empty-list-beats-file", func(g Gomega, w *World) {
		useAgentFile(w, "subscribe: [ops]\n")
		w.Seat.Env["COTAL_SUBSCRIBE"] = ""
		w.Seat.Join()
		w.Peer.Mention("ops", "not for this seat")
		w.Pass(w.Moment)
		g.Expect(w.Host.Turns()).To(BeEmpty(), "An empty COTAL_SUBSCRIBE must win over the agent file's channels")
	}),
	settingsScenario("flag-beats-all", func(g Gomega, w *World) {
		useAgentFile(w, "model: mock/from-the-file\n")
		w.Seat.Env["COTAL_MODEL"] = "mock/from-the-variable"
		w.Seat.Args = []string{"--model", realopencode.Model}
		w.Seat.Join()
		g.Expect(w.Peer.Sees(w.Seat).Card.Meta).To(HaveKeyWithValue("model", realopencode.Model), "The model flag must win over the variable and the file")
	}),
	settingsScenario("from-material", func(g Gomega, w *World) {
		path := useMaterial(w, unknownMember)
		w.Seat.Join()
		g.Expect(filepath.Dir(path)).NotTo(BeADirectory(), "Material is deleted once it is read, and its folder too.")
	}),

	wrongSetting("material-open-to-others", "material", func(w *World) {
		_ = os.Chmod(useMaterial(w, unknownMember), 0o640) // If this fails, so does the scenario.
	}),
	wrongSetting("material-beside-variable", "material", func(w *World) {
		useMaterial(w, unknownMember)
		w.Seat.Unset = nil
	}),
	wrongSetting("not-a-switch", "COTAL_TLS", func(w *World) { w.Seat.Env["COTAL_TLS"] = "maybe" }),
	wrongSetting("blank-prompt", "prompt", func(w *World) { w.Seat.Env["COTAL_OPENCODE_PROMPT"] = " " }),
	wrongSetting("old-key", "channels", func(w *World) { useAgentFile(w, "channels: [ops]\n") }),
	wrongSetting("outside-read-list", "news", func(w *World) { useAgentFile(w, "subscribe: [news]\nallowSubscribe: [\"news.>\"]\n") }),
	{
		Name: "launch/hashed-channel", Rules: []Rule{"launch.hashed-channel"}, Manual: true,
		Run: func(g Gomega, w *World) {
			useAgentFile(w, "subscribe: #team\n")
			if joinsOrEnds(w, w.Seat) {
				g.Expect(bound(w, 0, "#team")).To(BeTrue(), "A seat that accepts the file must join the channel")
			} else {
				g.Expect(awaitRefusal(g, w, w.Seat)).To(ContainSubstring("#team"), "The refusal must name the channel")
			}
		},
	},
}
