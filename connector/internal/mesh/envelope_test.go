package mesh

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

const (
	dmFromBob = "cotal.s.inst.local.ada.local.bob"
	bob       = `"from":{"id":"local.bob","name":"bob"}`
)

func TestBadEnvelopesAreRefused(t *testing.T) {
	const good = `{"id":"1",` + bob + `,"parts":[]}`
	for name, bad := range map[string][2]string{
		"not JSON":      {dmFromBob, `{"id":`},
		"not an object": {dmFromBob, `[1]`},
		"no id":         {dmFromBob, `{` + bob + `,"parts":[]}`},
		"numeric id":    {dmFromBob, `{"id":1,` + bob + `,"parts":[]}`},
		"no parts":      {dmFromBob, `{"id":"1",` + bob + `,"parts":"text"}`},
		"spoofed":       {"cotal.s.inst.local.ada.local.eve", good},
		"long subject":  {dmFromBob + ".more", good},
		"other space":   {"cotal.t.inst.local.ada.local.bob", good},
		"odd channel":   {"cotal.s.chat.local.bob.a]b", good},
		"unknown owner": {"cotal.s.svc.dev.other.bob", strings.Replace(good, "local", "other", 1)},
	} {
		if _, err := (names{ada}).parse(bad[0], []byte(bad[1])); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestTheSubjectDecidesTheKindAndOddPartsAreTolerated(t *testing.T) {
	NewWithT(t).Expect(names{ada}.parse(dmFromBob, []byte(`{"id":"",`+bob+`,"channel":"ops","mentions":["ada"],"new":1,"parts":[
		{"kind":"acme.chart","text":{"x":1}},{"kind":"text","text":"hi"},{"kind":"data","data":{"a":1}}]}`))).
		To(And(HaveField("Kind", DM), HaveField("Target", ""), HaveField("Mention", false),
			HaveField("Text", "(a part of kind \"acme.chart\")\nhi\n{\"a\":1}")))
}

func TestWhatIsSealedParsesBack(t *testing.T) {
	link := New(Config{Identity: ada})
	rapid.Check(t, func(t *rapid.T) {
		message := rapid.SampledFrom([]Message{{Kind: DM, Target: "local.bob"}, {Kind: Role, Target: "qa"}, {Kind: Channel, Target: "a.b"}}).Draw(t, "address")
		message.ID, message.Text, message.ReplyTo = rapid.String().Draw(t, "id"), rapid.String().Draw(t, "text"), rapid.String().Draw(t, "replyTo")
		subject, body, err := link.seal(message)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(link.names.parse(subject, body)).To(And(
			HaveField("Kind", message.Kind), HaveField("ID", message.ID), HaveField("Text", message.Text), HaveField("ReplyTo", message.ReplyTo)))
	})
}

func FuzzParse(f *testing.F) {
	f.Add(dmFromBob, []byte(`{"id":"1",`+bob+`,"parts":[{"kind":"text","text":"hi"}]}`))
	f.Add("cotal.s.chat.local.bob.ops", []byte(`{"id":"",`+bob+`,"mentions":["ada"],"parts":[null]}`))
	f.Fuzz(func(t *testing.T, subject string, body []byte) {
		arrival, err := names{ada}.parse(subject, body)
		if err == nil && !strings.Contains(subject+".", "."+arrival.From.ID+".") {
			t.Errorf("accepted %q as the sender of %q", arrival.From.ID, subject)
		}
	})
}
