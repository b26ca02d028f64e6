package scenarios

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// The models that every tier's host offers. The second has a variant.
const (
	usualModel = realopencode.Model
	otherModel = realopencode.OtherModel
	variant    = realopencode.Variant
)

var _ = add(
	Scenario{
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
	Scenario{
		Name: "presence/pin-wins", Rules: []Rule{"presence.model"}, Seat: pinned(otherModel, variant),
		Run: func(g Gomega, w *World) {
			showsModel(w, otherModel, variant)
			promptWith(w, usualModel, "")
			w.Pass(w.Moment)
			g.Expect(modelShown(w)).To(Equal([2]string{otherModel, variant}))
		},
	},

	Scenario{
		Name: "models/pin-listed", Rules: []Rule{"models.pin"}, Seat: pinned(otherModel, ""),
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "on the pinned model")
			g.Expect(turn.Model).To(Equal(otherModel))
		},
	},
	Scenario{
		Name: "models/pin-from-agent-file", Rules: []Rule{"models.pin", "launch.settings"}, Manual: true,
		Run: func(g Gomega, w *World) {
			useAgentFile(w, "model: "+otherModel+"\nvariant: "+variant+"\n")
			w.Seat.Join()
			g.Expect(modelShown(w)).To(Equal([2]string{otherModel, variant}))
			_, turn := carriedDM(g, w, "on the file's model")
			g.Expect(turn.Model).To(Equal(otherModel))
		},
	},
	Scenario{
		// Only the fake tells its model which variant was asked for.
		Name: "models/pin-with-a-variant", Rules: []Rule{"models.pin"}, Needs: Fake, Seat: pinned(otherModel, variant),
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "on the pinned variant")
			g.Expect(turn.Variant).To(Equal(variant))
		},
	},
	refusedPin("models/pin-unlisted", realopencode.ProviderID+"/absent"),
	refusedPin("models/pin-of-an-unknown-provider", "absent/"+realopencode.ModelID),
	Scenario{
		Name: "models/pin-after-a-slow-bootstrap", Rules: []Rule{"models.pin"}, Needs: VirtualTime, Manual: true,
		Seat: slowToBoot(100 * time.Second),
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Pass(99 * time.Second)
			g.Expect(w.Seat.Joined()).To(BeFalse(), "the server has listed nothing yet")
			w.Seat.AwaitJoin()
		},
	},
	Scenario{
		Name: "models/pin-never-listed-in-time", Rules: []Rule{"models.pin"}, Needs: VirtualTime, Manual: true,
		Seat: slowToBoot(time.Hour),
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Pass(2*time.Minute + w.Moment)
			g.Expect(w.Seat.Running()).To(BeFalse(), "the window for the check is two minutes")
			g.Expect(w.Seat.ExitCode()).To(Equal(1))
			g.Expect(w.Seat.Joined()).To(BeFalse())
		},
	},
)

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
	w.Eventually(func() [2]string { return modelShown(w) }).Should(Equal([2]string{model, variant}))
}
