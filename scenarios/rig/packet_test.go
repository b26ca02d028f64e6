package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestAPacketReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		subject := rapid.StringMatching(`[a-z$][a-z0-9.]{0,8}`)
		want := Packet{
			Op:      rapid.SampledFrom([]string{"PUB", "MSG"}).Draw(t, "op"),
			Subject: subject.Draw(t, "subject"),
			Reply:   rapid.OneOf(rapid.Just(""), subject).Draw(t, "reply"),
			Payload: rapid.SliceOf(rapid.Byte()).Draw(t, "payload"),
		}
		line, headers, sid := want.Op, "", map[string]string{"MSG": "7"}[want.Op]
		sizes := fmt.Sprint(len(want.Payload))
		if rapid.Bool().Draw(t, "headers") {
			line, headers = "H"+line, "NATS/1.0\r\nA: b\r\n\r\n"
			sizes = fmt.Sprint(len(headers), len(headers)+len(want.Payload))
		}
		wire := strings.Join([]string{line, want.Subject, sid, want.Reply, sizes}, " ") + "\r\n" + headers + string(want.Payload) + "\r\n"

		got, err := readPacket(bufio.NewReader(strings.NewReader(wire + "PING\r\n")))
		if err != nil || got.Op != want.Op || got.Subject != want.Subject || got.Reply != want.Reply || !bytes.Equal(got.Payload, want.Payload) || string(got.raw) != wire {
			t.Fatalf("%q read as %+v, %v", wire, got, err)
		}
	})
}

func TestBothFormsOfAReceiptAgree(t *testing.T) {
	want := receipt{stream: "DM_x", sequence: 41, delivery: 2}
	for _, subject := range []string{"$JS.ACK.DM_x.dm_a.2.41.9.1700000000.0", "$JS.ACK._.HASH.DM_x.dm_a.2.41.9.1700000000.0"} {
		if got, ok := parseReceipt(subject); !ok || got != want {
			t.Errorf("%s read as %+v", subject, got)
		}
	}
}

func FuzzReadPacket(f *testing.F) {
	f.Add("HMSG a 1 $JS.ACK.s.c.1.2.3.4.5 2 4\r\nabcd\r\n")
	f.Fuzz(func(t *testing.T, wire string) {
		p, err := readPacket(bufio.NewReader(strings.NewReader(wire)))
		parseReceipt(p.Reply)
		if err == nil && !strings.HasPrefix(wire, string(p.raw)) {
			t.Errorf("the link would forward %q for %q", p.raw, wire)
		}
	})
}
