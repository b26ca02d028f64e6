package mcpx

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestTheFileKeepsOtherDirectories(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		path := d.write("opencode-daemons.json", `{"/other":{"target":"x","extra":1},"/mine":7}`)
		store := fileStore{d.dir, "/mine"}
		d.Expect(store.load(d.t.Context())).To(BeZero())

		d.Expect(store.save(d.t.Context(), choice{"unix:///a.sock", untilGone})).To(Succeed())
		d.Expect(os.ReadFile(path)).To(MatchJSON(`{"/other":{"target":"x","extra":1},
			"/mine":{"target":"unix:///a.sock","scope":"until-gone","at":"2000-01-01T00:00:00.000Z"}}`))
		d.Expect(os.Stat(path)).To(HaveField("Mode()", BeEquivalentTo(0o600)))

		d.Expect(store.erase(d.t.Context())).To(Succeed())
		d.Expect(os.ReadFile(path)).To(MatchJSON(`{"/other":{"target":"x","extra":1}}`))
	})
}

func TestPluginRecords(t *testing.T) {
	atDesk(t, 2, func(d *desk) {
		store := pluginStore{d, "key"}
		for record, want := range map[string]choice{
			`{"target":{"kind":"socket","path":"/a.sock"},"seenAt":1}`:  {"unix:///a.sock", untilGone},
			`{"version":2,"target":{"kind":"socket","path":"/a.sock"}}`: {},
			`{"target":"unix:///a.sock"}`:                               {},
			`{"target":{"kind":"pigeon"}}`:                              {},
		} {
			d.storage["key"] = []byte(record)
			d.Expect(store.load(d.t.Context())).To(Equal(want), record)
		}
		byURL := choice{"http://127.0.0.1:9", indefinite}
		d.Expect(store.save(d.t.Context(), byURL)).To(Succeed())
		d.Expect(store.load(d.t.Context())).To(Equal(byURL))
	})
}

func TestAnotherSeatsChoiceIsSeenWithinFiveSeconds(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a")
		d.daemon("b")
		d.attach()
		d.Expect(fileStore{d.dir, d.dir}.save(d.t.Context(), choice{"unix:///b.sock", indefinite})).To(Succeed())
		d.Expect(d.endpoint()).To(Equal("unix:///a.sock"))
		time.Sleep(rereadAfter)
		d.Expect(d.endpoint()).To(Equal("unix:///b.sock"))
	})
}

func TestASelectionThatCannotBeMadeChangesNothing(t *testing.T) {
	atDesk(t, 2, func(d *desk) {
		d.daemon("a")
		d.daemon("b")
		d.attach("MCPX_PLUGIN_REMEMBER=indefinite")
		d.Expect(d.call("daemon_select", `{"candidate":-1}`)).To(HavePrefix("There is no daemon -1"))
		d.Expect(d.call("daemon_select", `{"candidate":1,"remember":"permanent"}`)).Error().To(MatchError(ContainSubstring("not supported")))
		d.Expect(d.call("daemon_select", `{"candidate":1,"remember":"ever"}`)).Error().To(MatchError(ContainSubstring(`"remember" must be one of`)))
		d.denial = errors.New("the user said no")
		d.Expect(d.call("daemon_select", `{"candidate":1}`)).Error().To(MatchError(d.denial))
		d.Expect(d.endpoint()).To(Equal("unix:///a.sock"))
		d.Expect(d.storage).To(BeEmpty())

		d.denial = nil
		d.Expect(d.call("daemon_select", `{"candidate":1}`)).To(ContainSubstring("remember: indefinite"))
		d.Expect(d.storage).To(HaveKey("daemon:" + d.dir))
	})
}

func TestAChoiceThatCannotBeStoredLastsTheSession(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a")
		d.daemon("b")
		d.Expect(os.Mkdir(filepath.Join(d.dir, "opencode-daemons.json"), 0o700)).To(Succeed())
		d.attach()
		d.Expect(d.call("daemon_select", `{"candidate":1,"remember":"indefinite"}`)).To(ContainSubstring("this session only"))
		d.Expect(d.endpoint()).To(Equal("unix:///b.sock"))
	})
}

func TestAChoiceOutlastsStorageThatDoesNotAnswer(t *testing.T) {
	atDesk(t, 2, func(d *desk) {
		d.daemon("a")
		d.daemon("b")
		d.attach()
		d.Expect(d.call("daemon_select", `{"candidate":1,"remember":"indefinite"}`)).Error().NotTo(HaveOccurred())
		d.outage = errors.New("no plugin storage")
		time.Sleep(rereadAfter)
		d.Expect(d.endpoint()).To(Equal("unix:///b.sock"))
	})
}

func TestWhatTheFirstReleaseRememberedIsRecalled(t *testing.T) {
	atDesk(t, 2, func(d *desk) {
		d.write("opencode-daemons.json", `{"/mine":{"target":"unix:///a.sock","scope":"indefinite","at":"2000-01-01T00:00:00.000Z"}}`)
		d.storage["key"] = []byte(`{"version":1,"target":{"kind":"socket","path":"/a.sock"},"socket":"/a.sock","seenAt":1,"scope":"indefinite"}`)
		d.Expect(fileStore{d.dir, "/mine"}.load(d.t.Context())).To(Equal(choice{"unix:///a.sock", indefinite}))
		d.Expect(pluginStore{d, "key"}.load(d.t.Context())).To(Equal(choice{"unix:///a.sock", indefinite}))
	})
}
