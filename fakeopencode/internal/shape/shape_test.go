package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

type sample struct {
	Text  string            `json:"text"`
	ID    string            `json:"id,omitempty" shape:"prefix=msg_,as=ID"`
	Mode  string            `json:"mode,omitempty" shape:"enum=a|b"`
	On    *bool             `json:"on,omitempty"`
	Names map[string]string `json:"names,omitzero" shape:"notnull"`
	Parts []sample          `json:"parts,omitzero" shape:"of=Part"`
}

func TestAMismatchIsWordedAsOpenCodeWordsIt(t *testing.T) {
	for body, want := range map[string]string{
		`{`:                                ErrSyntax.Error(),
		`[]`:                               "Expected object",
		`{"TEXT":"a"}`:                     "Missing key\n  at [\"text\"]",
		`{"text":null}`:                    "Expected string\n  at [\"text\"]",
		`{"text":"","id":1}`:               "Expected ID | null\n  at [\"id\"]",
		`{"text":"","id":"x"}`:             "Expected a string starting with \"msg_\"\n  at [\"id\"]",
		`{"text":"","mode":"c"}`:           "Expected \"a\" | \"b\"\n  at [\"mode\"]",
		`{"text":"","on":0}`:               "Expected boolean | null\n  at [\"on\"]",
		`{"text":"","names":null}`:         "Expected object\n  at [\"names\"]",
		`{"text":"","names":{"a":1}}`:      "Expected string\n  at [\"names\"][\"a\"]",
		`{"text":"","parts":[1]}`:          "Expected Part\n  at [\"parts\"][0]",
		`{"text":"","id":null,"extra":[]}`: "<nil>",
	} {
		if got := fmt.Sprint(Decode([]byte(body), &sample{})); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

func drawSample(t *rapid.T, depth int) sample {
	drawn := sample{
		Text: rapid.String().Draw(t, "text"), Mode: rapid.SampledFrom([]string{"", "a"}).Draw(t, "mode"),
		On: rapid.Ptr(rapid.Bool(), true).Draw(t, "on"), Names: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "names"),
	}
	for range rapid.IntRange(0, depth).Draw(t, "parts") {
		drawn.Parts = append(drawn.Parts, drawSample(t, depth-1))
	}
	return drawn
}

func TestWhatFitsIsDecodedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var got sample
		want := drawSample(t, 2)
		data, _ := json.Marshal(want)
		if err := Decode(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s was decoded as %+v, %v", data, got, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"text":"a","parts":[{"text":"b","on":true,"names":{"c":"d"}}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		err := Decode([]byte(body), &sample{})
		if _, mismatch := errors.AsType[*Mismatch](err); err != nil && mismatch != json.Valid([]byte(body)) {
			t.Errorf("got %v", err)
		}
	})
}
