package mesh

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// watchPresence returns a function that lists the seat's writes since it was last called.
func (w *world) watchPresence() func() []Record {
	writes, err := w.Conn.SubscribeSync("$KV.cotal_presence_s.local.ada")
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.Conn.Flush()).To(Succeed())
	return func() (records []Record) {
		for {
			msg, err := writes.NextMsg(time.Millisecond)
			if err != nil {
				return records
			}
			var record Record
			w.Expect(json.Unmarshal(msg.Data, &record)).To(Succeed())
			records = append(records, record)
		}
	}
}

func TestPresenceWritesLandInOrderAndEndWithOffline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		written := w.watchPresence()
		w.start()
		w.link.SetStatus(Working, "bash")
		w.link.SetStatus(Working, "bash")
		w.link.SetStatus(Waiting, "")
		pass(heartbeat)
		w.link.Depart()
		w.link.SetStatus(Idle, "")
		w.Cut()
		w.Mend()
		pass(time.Minute)
		w.Expect(written()).To(HaveExactElements(
			HaveField("Status", Idle), HaveField("Activity", "bash"), HaveField("Status", Waiting), HaveField("Status", Waiting), HaveField("Status", Offline)))
	})
}

func TestADepartedSeatLeavesRequestsToOtherHolders(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.link.Depart()
		w.ask("for a holder that stays")
		w.Expect(w.consumer("TASK_s", "svc_dev").NumPending).To(BeEquivalentTo(1))
	})
}

func TestADepartureIsBoundedWhenTheBrokerHangs(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.Stall()
		began := time.Now()
		w.link.Depart()
		w.Expect(time.Since(began)).To(Equal(departureLimit))
	})
}

func TestASeatThatDepartsBeforeItJoinsNeverAppears(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		written := w.watchPresence()
		w.Cut()
		w.start()
		w.link.Depart()
		w.Mend()
		pass(time.Minute)
		w.Expect(written()).To(BeEmpty())
	})
}

func TestTheModelFollowsPromptsUnlessPinned(t *testing.T) {
	g := NewWithT(t)
	free, home := New(Config{Identity: ada}), homeOf(Config{Identity: ada})
	g.Expect(free.Self().Card.Meta).To(Equal(map[string]any{"connector": "opencode", "home": home}))
	free.ObserveModel("p/a", "high")
	g.Expect(free.Self().Card.Meta).To(HaveKeyWithValue("variant", "high"))
	free.ObserveModel("p/b", "")
	g.Expect(free.Self().Card.Meta).To(Equal(map[string]any{"connector": "opencode", "home": home, "model": "p/b"}))

	pinned := New(Config{Identity: ada, Model: "p/pin"})
	pinned.ObserveModel("p/a", "high")
	g.Expect(pinned.Self().Card.Meta).To(Equal(map[string]any{"connector": "opencode", "home": home, "model": "p/pin"}))
}

func TestTheRosterDropsBadRecordsAndAgesOldOnes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		put := func(key, id, name string, ts time.Time) {
			w.publish("$KV.cotal_presence_s."+key,
				fmt.Sprintf(`{"card":{"id":%q,"name":%s,"kind":"agent"},"status":"working","ts":%d}`, id, name, ts.UnixMilli()))
		}
		put("local.bob", "local.bob", `"bob"`, time.Now())
		put("local.cy", "local.cy", `"cy"`, time.Now().Add(-7*time.Second))
		put("local.eve", "local.bob", `"impostor"`, time.Now())
		put("local.num", "local.num", `7`, time.Now())
		w.Expect(w.link.Roster(w.t.Context())).To(HaveExactElements(
			HaveField("Card.Name", "Ada"),
			And(HaveField("Card.Name", "bob"), HaveField("Status", Working)),
			And(HaveField("Card.Name", "cy"), HaveField("Status", Offline))))
	})
}
