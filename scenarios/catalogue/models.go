package catalogue

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// The models that every tier's host offers. The second has a variant.
const (
	usualModel = realopencode.Model
	otherModel = realopencode.OtherModel
	variant    = realopencode.Variant
)

var modelsChoice = []Scenario{
	{
		Name: "presence/model-follows-prompts", Rules: []Rule{"presence.model"},
		Run: func(g Gomega, w *World) {
			g.Expect(w.Peer.Sees(w.Seat).Card.Meta).NotTo(Or(HaveKey("model"), HaveKey("variant")), "no prompt has shown a model yet")
			handledDM(g, w, "on the default model")
			showsModel(w, usualModel, "")

			promptWith(w, otherModel, variant)
			showsModel(w, otherModel, variant)
			promptWith(w, usualModel, "")
			showsModel(w, usualModel, "")
		},
	},
	{
		Name: "presence/pin-wins", Rules: []Rule{"presence.model"}, Seat: pinned(otherModel, variant),
		Run: func(g Gomega, w *World) {
			showsModel(w, otherModel, variant)
			promptWith(w, usualModel, "")
			w.Pass(w.Moment)
			g.Expect(modelShown(w)).To(Equal([2]string{otherModel, variant}), "Presence must show the pinned model and variant")
		},
	},

	{
		Name: "models/pin-listed", Rules: []Rule{"models.pin"}, Seat: pinned(otherModel, ""),
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "on the pinned model")
			g.Expect(turn.Model).To(Equal(otherModel), "The turn must run on the pinned model")
		},
	},
	{
		Name: "models/pin-from-agent-file", Rules: []Rule{"models.pin", "launch.settings"}, Manual: true,
		Run: func(g Gomega, w *World) {
			useAgentFile(w, "model: "+otherModel+"\nvariant: "+variant+"\n")
			w.Seat.Join()
			g.Expect(modelShown(w)).To(Equal([2]string{otherModel, variant}), "Presence must show the agent file's model and variant")
			_, turn := carriedDM(g, w, "on the file's model")
			g.Expect(turn.Model).To(Equal(otherModel), "The turn must run on the agent file's model")
		},
	},
	{
		// Only the fake tells its model which variant was asked for.
		Name: "models/pin-with-a-variant", Rules: []Rule{"models.pin"}, Needs: Fake, Seat: pinned(otherModel, variant),
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "on the pinned variant")
			g.Expect(turn.Variant).To(Equal(variant), "The turn must run on the pinned variant")
		},
	},
	refusedPin("models/pin-unlisted", realopencode.ProviderID+"/absent"),
	refusedPin("models/pin-of-an-unknown-provider", "absent/"+realopencode.ModelID),
	{
		Name: "models/pin-after-a-slow-bootstrap", Rules: []Rule{"models.pin"}, Needs: VirtualTime, Manual: true,
		Seat: slowToBoot(100 * time.Second),
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Pass(99 * time.Second)
			g.Expect(w.Seat.Joined()).To(BeFalse(), "the server has listed nothing yet")
			w.Seat.AwaitJoin()
		},
	},
	{
		Name: "models/pin-never-listed-in-time", Rules: []Rule{"models.pin"}, Needs: VirtualTime, Manual: true,
		Seat: slowToBoot(time.Hour),
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Pass(2*time.Minute + w.Moment)
			g.Expect(w.Seat.Running()).To(BeFalse(), "the window for the check is two minutes")
			exitsWith(g, w, 1, "when its model is not listed in time")
			g.Expect(w.Seat.Joined()).To(BeFalse(), "A seat whose model is not listed must not join")
		},
	},
}

func pinned(model, variant string) rig.SeatSpec {
	spec := rig.SeatSpec{Env: map[string]string{"COTAL_MODEL": model}}
	if variant != "" {
		spec.Env["COTAL_VARIANT"] = variant
	}
	return spec
}

func slowToBoot(delay time.Duration) rig.SeatSpec {
	spec := pinned(otherModel, "")
	spec.Faults = []control.Fault{{Name: control.SlowBootstrap, Seconds: delay.Seconds()}}
	return spec
}

func refusedPin(name, model string) Scenario {
	spec := pinned(model, "")
	spec.Env["COTAL_MODEL_LIST_SETTLE_MS"] = "500"
	return Scenario{
		Name: name, Rules: []Rule{"models.pin"}, Seat: spec, Manual: true,
		Run: func(g Gomega, w *World) {
			output := refusedLaunch(g, w, w.Seat)
			for _, named := range []string{model, w.Host.OnLine("/provider", "/api/model"), "opencode models"} {
				g.Expect(output).To(ContainSubstring(named), "the refusal names the id, the server's listing and the CLI catalog")
			}
		},
	}
}

// promptWith runs a turn of the user's on a model of their choice.
func promptWith(w *World, model, variant string) {
	w.Host.TypeWith(model, variant, "on a model of my choice")
	w.Host.NextTurn().Finish()
	w.Host.AwaitIdle()
}

func modelShown(w *World) (shown [2]string) {
	meta := w.Peer.Sees(w.Seat).Card.Meta
	shown[0], _ = meta["model"].(string)
	shown[1], _ = meta["variant"].(string)
	return shown
}

func showsModel(w *World, model, variant string) {
	w.Eventually(func() [2]string { return modelShown(w) }).Should(Equal([2]string{model, variant}), "Presence must show the model and the variant")
}

// listModels runs the connector's catalog to its end, and returns what it lists.
func listModels(g Gomega, w *World) string {
	w.Seat.Start()
	exitsWith(g, w, 0, "from its catalog")
	expectNothingRuns(w, w.Seat)
	w.Eventually(w.Seat.Stdout).Within(w.Moment).Should(ContainSubstring(realopencode.Model), "The models command must list OpenCode's models")
	return w.Seat.Stdout()
}

var modelsCatalog = []Scenario{
	{
		Name: "models/catalog", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models"},
		Run: func(g Gomega, w *World) {
			g.Expect(listModels(g, w)).To(MatchRegexp("(?s)"+realopencode.OtherModel+".*"+realopencode.Variant),
				"The models command must list each model with its variants")
			g.Expect(w.Seat.Joined()).To(BeFalse(), "The models command must not join the mesh")
		},
	},
	{
		Name: "models/catalog-refresh", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models", Args: []string{"--refresh"}},
		Run: func(g Gomega, w *World) {
			opencode := w.Seat.Wrap(nil)
			listModels(g, w)
			if w.Line == 1 { // 2.x has no such switch.
				g.Expect(opencode.Calls(rig.ForModels)).To(ContainElement(HaveField("Args", ContainElement("--refresh"))), "A refresh must be passed on to OpenCode")
			}
		},
	},
	{
		Name: "models/catalog-binary", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models"},
		Run: func(g Gomega, w *World) {
			const broken = "exit 9"
			wrong := w.Seat.Wrap(map[rig.Use]string{rig.ForVersion: broken, rig.ForModels: broken, rig.ForServer: broken, rig.ForHelper: broken})
			right := w.Seat.Wrap(nil)
			w.Seat.Env["COTAL_OPENCODE_RESOLVED_BIN"] = wrong.Path
			listModels(g, w)

			// This is a binary that came onto PATH after the manager had resolved another.
			w.Seat.Env["PATH"] = filepath.Dir(wrong.Path) + string(filepath.ListSeparator) + os.Getenv("PATH")
			w.Seat.Env["COTAL_OPENCODE_RESOLVED_BIN"] = right.Path
			delete(w.Seat.Env, "COTAL_OPENCODE_BIN")
			listModels(g, w)
		},
	},
}
