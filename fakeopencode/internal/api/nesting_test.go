package api

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzNesting(f *testing.F) {
	f.Add([]byte(`{"a":["]\"[",{"\\":[]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		got := nesting(body)
		if !json.Valid(body) {
			return
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		depth, want := 0, 0
		for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				depth++
			case json.Delim(']'), json.Delim('}'):
				depth--
			}
			want = max(want, depth)
		}
		if got != want {
			t.Errorf("it counts %d levels of %d", got, want)
		}
	})
}
