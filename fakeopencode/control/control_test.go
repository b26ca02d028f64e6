package control

import (
	"strings"
	"testing"
)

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

func TestANameThatNothingCanHaveIsRefused(t *testing.T) {
	type valid interface{ Validate() error }
	for _, known := range []valid{
		Match{Stage: StageRequest, Name: "session.prompt_async"},
		Match{Stage: StageAnswer, Name: "session.interrupt"},
		Match{Stage: StageHook, Name: "chat.message"},
		Match{Stage: StageEvent, Name: "session.execution.failed", Subscriber: "plugin:a:b"},
		Match{Stage: StageModel, Name: "mine"},
		Fault{Name: StreamGap, On: AliasEnd, Subscriber: "stream:12"},
		Fault{Name: NoDispose, On: "my-plugin"},
	} {
		if err := known.Validate(); err != nil {
			t.Errorf("%+v: %v", known, err)
		}
	}
	for unknown, cause := range map[valid]string{
		Match{Stage: StageRequest, Name: "promt"}:        `no operation "promt"`,
		Match{Stage: StageRequest, Name: AliasEnd}:       `no operation "end"`,
		Match{Stage: StageHook, Name: "chat.mesage"}:     `no hook "chat.mesage"`,
		Match{Stage: StageEvent, Name: "session.idel"}:   `no event type "session.idel"`,
		Match{Stage: StageEvent, Subscriber: "stream:0"}: `unknown subscriber`,
		Match{Stage: StageStore, Name: AliasPrompt}:      "takes no name",
		Fault{Name: FailedRequest, On: "promt"}:          `no operation "promt"`,
		Fault{Name: StaleStatus, On: AliasStatus}:        "no name",
	} {
		if err := unknown.Validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v, want %q", unknown, err, cause)
		}
	}
}
