package control

import "testing"

func TestAMatchNeedsAllThatItNames(t *testing.T) {
	point := Point{Stage: StageEvent, Session: "ses_a", Name: "session.idle", Alias: AliasEnd, Subscriber: "stream:12", Text: "hello"}
	for match, want := range map[Match]bool{
		{}:                                    true,
		{Stage: StageEvent, Name: AliasEnd}:   true,
		{Name: "session.idle", Text: "ell"}:   true,
		{Subscriber: "stream"}:                true,
		{Subscriber: "stream:1"}:              false,
		{Subscriber: "plugin"}:                false,
		{Stage: StageEnd}:                     false,
		{Stage: StageEvent, Session: "ses_b"}: false,
		{Name: "session"}:                     false,
		{Text: "bye"}:                         false,
	} {
		if match.Matches(point) != want {
			t.Errorf("%+v: want %v", match, want)
		}
	}
}
